// The Helm chart's objects, and the files that its pods see.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';

import yaml from 'js-yaml';

import { ROOT } from '../interop/support/settings.js';

const HELM = path.join(ROOT, 'build/tools/deploy/bin/helm');
const CHART = path.join(ROOT, 'deploy/helm/tidings');

// Returns the objects by their kind.
export function render(values) {
  const text = execFileSync(HELM, ['template', 'tidings', CHART, '--values', '-'], {
    input: JSON.stringify(values),
    encoding: 'utf8',
    stdio: 'pipe',
  });
  return Object.fromEntries(yaml.loadAll(text).map((object) => [object.kind, object]));
}

// The pod's root is a folder, so its absolute paths get a prefix. `secrets` is { name: { key: text } }.
export function mountVolumes(root, { ConfigMap, StatefulSet, Deployment }, secrets) {
  const pod = (StatefulSet ?? Deployment).spec.template.spec;
  const claimed = StatefulSet?.spec.volumeClaimTemplates.map((claim) => claim.metadata) ?? [];
  for (const { name, mountPath } of pod.containers[0].volumeMounts) {
    const volume = [...pod.volumes, ...claimed].find((each) => each.name === name);
    mkdirSync(root + mountPath, { recursive: true });
    let files = {};
    if (volume.secret) files = secrets[volume.secret.secretName];
    if (volume.configMap?.name === ConfigMap.metadata.name) files = ConfigMap.data;
    for (const [key, text] of Object.entries(files)) {
      writeFileSync(path.join(root, mountPath, key), text.replaceAll(': /', `: ${root}/`), {
        mode: volume.secret?.defaultMode,
      });
    }
  }
}
