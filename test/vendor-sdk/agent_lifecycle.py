"""Takes agents through create, paging, update, a conflict, history and archive."""

from connection import answer, client
from qca import ConflictError

agents = client.agents
tools = [{"type": "agent_toolset_20260401", "enabled_tools": ["Read"]}]
made = [agents.create(name=f"agent-{n}", model="ultimate", tools=tools, metadata={"a": "1"}) for n in range(7)]
first = made[0].id
seen = {"listed": [agent.name for agent in agents.list(limit=3)]}

seen["updated"] = agents.update(first, version=1, system="Second", metadata={"a": None, "b": "2"})
try:
    agents.update(first, version=1, system="Stale")
except ConflictError as error:
    seen["conflict"] = error.status_code

seen["versions"] = [agent.version for agent in agents.versions.list(first, limit=1)]
seen["first_version"] = agents.retrieve(first, version=1)
seen["archived"] = agents.archive(first)
seen["live"] = len(list(agents.list()))
seen["with_archived"] = len(list(agents.list(include_archived=True)))
answer(seen)
