"""The one TOML file that serves the functions, Pulumi and the command line."""

from adk_inspect.config.loading import load_config, parse_config
from adk_inspect.config.model import App, Config

__all__ = ["App", "Config", "load_config", "parse_config"]
