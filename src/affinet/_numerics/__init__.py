"""What the compiled models stand on: vector lanes, the kernel cache and threads."""
