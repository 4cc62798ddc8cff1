"""The Pulumi program and the bundler. docs/deploy.md is their manual."""
