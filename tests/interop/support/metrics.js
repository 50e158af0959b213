// Reads /metrics, and runs Prometheus's own programs.
import assert from 'node:assert/strict';
import path from 'node:path';

import { Cli } from './cli.js';
import { ROOT } from './settings.js';

export const MONITORING = path.join(ROOT, 'deploy/monitoring');

// scripts/test unpacks them here.
const PROMETHEUS_PROGRAMS = path.join(ROOT, 'build/tools/prometheus/usr/bin');

export const startPrometheusProgram = (scope, name, args) =>
  new Cli(scope).startProgram(path.join(PROMETHEUS_PROGRAMS, name), args);

// Requires that promtool accepts it, with no remark.
export async function promtool(scope, args, input = '') {
  const run = startPrometheusProgram(scope, 'promtool', args);
  run.stdin.end(input);
  const { code, stdout, stderr } = await run.ended();
  assert.equal(code, 0, stdout + stderr);
}

const labelsIn = (text = '') =>
  Object.fromEntries(
    [...text.matchAll(/(\w+)=("(?:[^"\\]|\\.)*")/g)].map(([, name, value]) => [
      name,
      JSON.parse(value),
    ]),
  );

export class Metrics {
  constructor(text) {
    this.text = text;
    this.samples = [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)].map((match) => ({
      name: match[1],
      labels: labelsIn(match[2]),
      value: Number(match[3]),
    }));
  }

  // The samples of `tidings_NAME` that have these labels, among others.
  all(name, labels = {}) {
    return this.samples.filter(
      (sample) =>
        sample.name === `tidings_${name}` &&
        Object.entries(labels).every(([label, value]) => sample.labels[label] === value),
    );
  }

  // Requires exactly one.
  value(name, labels) {
    const found = this.all(name, labels);
    assert.equal(found.length, 1, `samples of ${name} with ${JSON.stringify(labels)}`);
    return found[0].value;
  }

  // As { value of the label: value of the sample }.
  by(label, name, labels) {
    return Object.fromEntries(this.all(name, labels).map((s) => [s.labels[label], s.value]));
  }
}

export const requestMetrics = (broker, query = '', options = {}) =>
  fetch(`http://${broker.address}/metrics${query}`, options);

async function textOf(...request) {
  const response = await requestMetrics(...request);
  const text = await response.text();
  assert.equal(response.status, 200, text);
  return text;
}

// The last broker's text, with the others' series of resources added to each family.
function merged(texts) {
  const families = new Map();
  for (const [index, text] of texts.entries()) {
    for (const family of text.split(/^(?=# HELP )/m)) {
      const [heading] = /^(?:#.*\n)*/.exec(family);
      const lines = family.slice(heading.length).match(/.*\n/g) ?? [];
      const kept = lines.filter((line) => index === texts.length - 1 || /project_id=/.test(line));
      families.set(heading, (families.get(heading) ?? heading) + kept.join(''));
    }
  }
  return [...families.values()].join('');
}

// Each broker of a cluster shows the topics that it owns, so this asks them all.
export async function scrape(broker, ...request) {
  const addresses = broker.addresses ?? [broker.address];
  const texts = await Promise.all(addresses.map((address) => textOf({ address }, ...request)));
  return new Metrics(texts.length === 1 ? texts[0] : merged(texts));
}
