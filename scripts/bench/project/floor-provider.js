// The floor's provider does nothing, and answers at once. Its outputs are its inputs, a version and two times.
const { randomUUID } = require("node:crypto");

const outputsOf = (inputs) => {
  const now = new Date().toISOString();
  return { ...inputs, version: 1, createdAt: now, updatedAt: now };
};

exports.providerFor = () => ({
  create: async (inputs) => ({ id: randomUUID(), outs: outputsOf(inputs) }),
  update: async (_id, _olds, news) => ({ outs: outputsOf(news) }),
});
