"""The systemd user unit or launchd plist that keeps `superagent cron run` going."""

import plistlib
from collections.abc import Mapping, Sequence

from superagent.core.errors import ConfigError
from superagent.core.frozen import frozen
from superagent.core.project import Project
from superagent.model.providers import CUSTOM, ModelChoice

RESTART_SECONDS = 30
# Never a key. The service finds that in the settings file.
_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_CERTIFICATES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
)
_CARRIED_OVER = ("PATH", "TZ", *_PROXIES, *map(str.upper, _PROXIES), *_CERTIFICATES)


@frozen
class Service:
    project: Project
    argv: Sequence[str]

    @property
    def name(self) -> str:
        return f"superagent-{self.project.state_folder.name}"

    @property
    def environment(self) -> Mapping[str, str]:
        env = self.project.env
        carried = {}
        for name in _CARRIED_OVER:
            # An empty proxy variable in lower case switches off the one in upper case.
            is_set = bool(env.get(name)) or (name in _PROXIES and name in env)
            if is_set and name not in self.secret_variables:
                carried[name] = env[name]
        return carried | {"SUPERAGENT_HOME": str(self.project.settings_folder)}

    @property
    def secret_variables(self) -> list[str]:
        """The proxy variables that hold a login, which the file must not."""
        return [name for name, value in self.project.env.items() if name.lower() in _PROXIES and "@" in value]


def model_flags(model: ModelChoice) -> list[str]:
    """Return the flags that select this model."""
    query = model.base_url.partition("?")[2]
    has_only_a_version = query.startswith("api-version=") and "&" not in query
    if "@" in model.base_url or (query and not has_only_a_version):
        raise ConfigError("The base URL may hold a secret, and a service file must not. Give a plain one.")
    flags = []
    if model.provider != CUSTOM.name:
        flags.append(f"--provider={model.provider}")
    flags.append(f"--model={model.name}")
    if model.preset is None or model.preset.name != model.provider:
        flags.append(f"--base-url={model.base_url}")
    usual_api = "chat"
    if model.preset and model.preset.name == model.provider:
        usual_api = model.preset.api
    if model.api != usual_api:
        flags.append(f"--api={model.api}")
    return flags


def systemd_unit(service: Service) -> str:
    command = " ".join(_quoted(word).replace("$", "$$") for word in service.argv)
    variables = ["Environment=" + _quoted(f"{name}={value}") for name, value in service.environment.items()]
    lines = [
        f"# Save as ~/.config/systemd/user/{service.name}.service (mkdir -p that folder), then run:",
        f"#   systemctl --user enable --now {service.name}",
        "#   loginctl enable-linger    # Or it stops when you log out.",
        "[Unit]",
        f"Description=Superagent jobs for {service.project.state_folder.name}",
        "",
        "[Service]",
        f"ExecStart={command}",
        *variables,
        "Restart=on-failure",
        f"RestartSec={RESTART_SECONDS}",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    return "\n".join(lines)


def launchd_plist(service: Service) -> str:
    log = service.project.env.expanduser(f"~/Library/Logs/{service.name}.log")
    plist = {
        "Label": service.name,
        "ProgramArguments": list(service.argv),
        "EnvironmentVariables": dict(service.environment),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": RESTART_SECONDS,
        "StandardOutPath": log,
        "StandardErrorPath": log,
    }
    return plistlib.dumps(plist, sort_keys=False).decode().rstrip()


def _quoted(word: str) -> str:
    """Quote one word for a systemd unit."""
    for plain, escaped in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("%", "%%")):
        word = word.replace(plain, escaped)
    return f'"{word}"'
