"""The objects behind `import naraview`."""
