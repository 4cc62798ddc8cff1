name: adk-inspect
description: One function and one narrow identity per endpoint, behind Identity-Aware Proxy.
runtime:
  name: python
  options:
    toolchain: pip
    virtualenv: ../.venv # `make plan` makes it
