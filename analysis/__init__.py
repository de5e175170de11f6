"""IR to facts: task graphs, dependences, verdicts and traces."""
