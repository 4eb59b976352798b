"""Creates one agent from the given fields."""

from connection import answer, client, given

answer(client.agents.create(**given))
