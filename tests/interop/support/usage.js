// What a daemon takes from the machine.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';

export const MIB = 1024 * 1024;

export function processUsage(pid) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const field = (name) => Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(status)[1]);
  // See proc(5): utime and stime are the 12th and 13th fields after the command's name.
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return {
    threads: field('Threads'),
    residentMib: field('VmRSS') / 1024,
    peakResidentMib: field('VmHWM') / 1024,
    cpuMs: (Number(stat[11]) + Number(stat[12])) * 10,
    openFiles: readdirSync(`/proc/${pid}/fd`).length,
  };
}

// The disk space under `folder`, less the ballast, whose size is fixed.
export function diskUsageMib(folder) {
  let mib = 0;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const file = path.join(folder, entry.name);
    if (entry.isDirectory()) {
      mib += diskUsageMib(file);
    } else if (entry.name !== 'ballast') {
      // The daemon may delete a file between the listing and this.
      mib += ((statSync(file, { throwIfNoEntry: false })?.blocks ?? 0) * 512) / MIB;
    }
  }
  return mib;
}
