"""From a loop's dependences and control flow to its verdict."""
