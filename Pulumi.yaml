name: lakegauge
description: Keeps a lakehouse's catalog true.
main: stacks/
stackConfigDir: stacks
runtime:
  name: python
  options:
    virtualenv: .venv
