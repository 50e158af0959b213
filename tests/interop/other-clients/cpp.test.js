// Google's C++ client, as conda-forge packages it.
import { testAckResultsThrough, testGuaranteesThrough } from '../support/client-scenarios.js';
import { connectThrough } from './remote-client.js';

const connect = connectThrough('cpp');

testGuaranteesThrough('the C++ client', connect);
testAckResultsThrough('the C++ client', connect, 'INVALID_ARGUMENT');
