// Reads a ClusterStatus, from gRPC or from JSON, which leaves out zeros and quotes integers.

function isSettled({ brokers, unownedTopics = 0 }, addresses) {
  const counts = brokers.map(({ topicCount = 0 }) => Number(topicCount));
  const serves = ({ address, state, reachable }) =>
    addresses.includes(address) && state === 'SERVING' && reachable;
  return (
    Number(unownedTopics) === 0 &&
    brokers.length === addresses.length &&
    brokers.every(serves) &&
    Math.max(...counts) - Math.min(...counts) <= 1
  );
}

const ownersIn = ({ brokers }) => JSON.stringify(brokers.map(({ topics }) => topics));

// Whether all agree that just these brokers serve, with the same topics, evenly spread.
export const areSettled = (statuses, addresses) =>
  statuses.every((it) => isSettled(it, addresses) && ownersIn(it) === ownersIn(statuses[0]));
