"""Package registries: releases, artifacts and the trees that they install."""
