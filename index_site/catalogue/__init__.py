"""What is indexed: providers, servers, their components and releases."""
