import { parseArgs } from 'node:util';

// Reads flags that each take a value. `flags` is { name: { usual, read, hint } }, where `read(text)`
// gives the value, or undefined for a mistake. Exits on --help, or on a mistake.
export function readFlags(usage, flags) {
  const options = { help: { type: 'boolean', short: 'h' } };
  for (const [name, { usual }] of Object.entries(flags)) {
    options[name] = { type: 'string', default: `${usual}` };
  }
  try {
    const { values } = parseArgs({ options });
    if (values.help) {
      console.log(usage);
      process.exit(0);
    }
    return Object.fromEntries(
      Object.entries(flags).map(([name, { read, hint }]) => {
        const value = read(values[name]);
        if (value !== undefined) return [name, value];
        throw new Error(`--${name} is "${values[name]}"; use ${hint}`);
      }),
    );
  } catch (error) {
    console.error(`${error.message}\n\n${usage}`);
    return process.exit(2);
  }
}

export const wholeNumber = ({ usual, least }) => ({
  usual,
  read: (text) => (/^\d+$/.test(text) && Number(text) >= least ? Number(text) : undefined),
  hint: `a whole number, ${least} or more`,
});

// The same for flags that each take a number. `flags` is { name: { usual, least } }.
export function numericFlags(usage, flags) {
  const entries = Object.entries(flags).map(([name, range]) => [name, wholeNumber(range)]);
  return readFlags(usage, Object.fromEntries(entries));
}
