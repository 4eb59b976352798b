/**
 * Groups customers into stacks by their number, which is given once and never changes. So an agent stays in its
 * shard however the fleet grows, and new customers open new shards. A hash modulo the number of shards would move
 * most agents whenever one is added, and to move an agent is to archive it and make another.
 *
 * `shardSize` is chosen once. `nextNumber` only ever rises, so that a shard whose last customer has left is still
 * applied, and their agent archived.
 */
export function shardsOf({ shardSize, nextNumber, customers }) {
  const shards = Array.from({ length: Math.ceil(nextNumber / shardSize) }, () => []);
  for (const customer of customers) {
    const { number, name } = customer;
    if (!(Number.isInteger(number) && number >= 0 && number < nextNumber)) {
      throw new Error(`The customer ${JSON.stringify(name)} needs a whole number from 0 to below nextNumber.`);
    }
    shards[Math.floor(number / shardSize)].push(customer);
  }
  return shards;
}
