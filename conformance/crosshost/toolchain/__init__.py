"""Finding Node, Bun, esbuild and browsers, and bundling ports for them."""
