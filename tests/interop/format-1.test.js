// A data directory of format 1, as a crash left it, must open whole in every later build.
import { checkSample, copySample } from './format-1/checks.js';
import { LoginBroker } from './support/login.js';
import { scopedTest } from './support/scope.js';
import { runTidingsd } from './support/secured.js';

scopedTest('the sample of format 1 opens whole', async (scope) => {
  const broker = new LoginBroker(scope, false);
  const keyring = copySample(scope, broker.dataDir);
  await runTidingsd(scope, 'check', '--data-dir', broker.dataDir, '--keyring', keyring);
  await broker.start(['--keyring', keyring]);
  await checkSample(scope, broker);
});
