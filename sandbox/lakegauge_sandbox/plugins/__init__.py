"""The programs that Pulumi's engine starts in the sandbox, in place of those that it would download."""
