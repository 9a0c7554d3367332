description: Keeps an OCI or AWS stack private, least-privileged and watched.
runtime:
  name: python
  options:
    virtualenv: ../.venv
