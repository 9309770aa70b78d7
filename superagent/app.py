"""Opens and closes a session: a runtime, the main agent, its commands and its schedules."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from types import TracebackType
from typing import TYPE_CHECKING, Self

from superagent.agent.agent import Agent
from superagent.agent.conversation import Conversation, list_conversations
from superagent.agent.spending import Spending
from superagent.authoring.notices import announce_inactive_hooks, undecided_hooks
from superagent.commands.builtin import all_commands, builtin_commands
from superagent.commands.command import CommandContext
from superagent.commands.registry import command_word, is_hook_command, schedule_refusal
from superagent.core.console import Choice, Console, Note
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.frozen import frozen
from superagent.core.project import Project, git_root
from superagent.core.session_env import session_env_path
from superagent.core.tool import Tool
from superagent.core.tool_table import reserved_tool_names
from superagent.dispatch import Input, Outcome, dispatch
from superagent.hooks.activation import project_names
from superagent.hooks.definitions import AgentDefinition
from superagent.hooks.event_table import Event
from superagent.hooks.flags import HookFlags
from superagent.hooks.moved_project import Move, carry_over_hooks, carry_over_rules, mark_answered
from superagent.hooks.naming import Offers, ReservedNames
from superagent.hooks.programs import refuse_deep_nesting
from superagent.model.providers import choose_model
from superagent.permissions.modes import Mode
from superagent.runtime import PermissionFlags, Runtime
from superagent.sandbox.placeholders import remove_unused_placeholders
from superagent.schedule.scheduler import Scheduler, schedules_disabled
from superagent.tools.background import BackgroundCommands
from superagent.tools.builtin import builtin_tools
from superagent.tools.cron import cron_tools
from superagent.tools.skill import skill_tool
from superagent.tools.subagent import subagent_tool

if TYPE_CHECKING:
    from superagent.mcp_client.servers import McpServers

DEFAULT_MAX_STEPS = 100


@frozen
class Config:
    project: Project
    provider: str | None = None
    model: str | None = None
    base_url: str | None = None
    api: str | None = None
    effort: str | None = None
    max_cost: float | None = None
    permission_mode: str | None = None
    allow: Sequence[str] = ()
    deny: Sequence[str] = ()
    add_dir: Sequence[str] = ()
    append_system_prompt: str | None = None
    max_steps: int = DEFAULT_MAX_STEPS
    resume: str | None = None
    resume_latest: bool = False
    activate: Sequence[str] = ()
    no_hooks: bool = False
    strict_hooks: bool = False
    hooks: str | None = None
    system_one: str | None = None
    in_repl: bool = False
    user_present: bool = True  # Someone typed the command that starts it; a service manager did not.


class App:
    def __init__(self, config: Config, console: Console) -> None:
        refuse_deep_nesting(config.project.env)
        self.config = config
        self.console = console
        self.project = config.project
        self.scheduler: Scheduler | None = None
        if not schedules_disabled(self.project.env):
            self.scheduler = Scheduler(self.project, console, self._schedule_refusal)
        self._builtin_commands = builtin_commands(schedules=self.scheduler is not None)
        self.background = BackgroundCommands()
        self._builtin_tools = builtin_tools(self.background)
        self.commands = self._builtin_commands

        self.runtime = Runtime(
            self.project,
            console,
            HookFlags.of(config),
            PermissionFlags(config.permission_mode, config.allow, config.deny, config.add_dir),
            reserved=self._reserved_names(),
            attended=config.in_repl,
        )
        self.settings = self.runtime.settings
        self.hooks = self.runtime.hooks
        # A look at the hooks, such as `ih list`, must not accept a change for a daemon that is running.
        self.hooks.defer_accepting_changes()

        choice = choose_model(
            self.settings,
            config.provider,
            config.model,
            config.base_url,
            api=config.api,
            effort=config.effort,
        )
        self.agent = Agent(self.runtime, self._conversation(), choice, config.max_steps)
        self.agent.spending = Spending(self.settings, config.max_cost)
        self.agent.appended_prompt = config.append_system_prompt or ""
        self._offers: Offers | None = None
        self._offered_tools: list[Tool] = []
        self._servers: McpServers | None = None  # Most sessions have none, and import none of their code.
        self._rule_warnings: set[str] = set()
        self._started = False
        self._one_at_a_time = asyncio.Lock()

    def _reserved_names(self) -> ReservedNames:
        commands = []
        for command in self._builtin_commands:
            if not command.yields_to_hooks:
                commands += [command.name, *command.aliases]
        return ReservedNames(reserved_tool_names(), commands)

    def _conversation(self) -> Conversation:
        if not self.config.resume_latest:
            return self._open(self.config.resume)
        stored = list_conversations(self.project, limit=1)
        if not stored:
            raise ConfigError(
                f"{self.project.root} has no conversation to continue. Start one without --continue."
            )
        return self._open(stored[0].id)

    def _open(self, conversation_id: str | None) -> Conversation:
        """Open a stored conversation, or a new one when there is no id."""
        if conversation_id:
            conversation = Conversation.open(self.project, conversation_id)
        else:
            conversation = Conversation.new(self.project)
        if conversation.copied_from:
            notice = f"{conversation.copied_from} is open elsewhere, so this is a copy: {conversation.id}."
            self.console.show(Note(notice))
        if not conversation.path.is_relative_to(self.project.state_folder):
            notice = f"{conversation.id} began in another folder. It goes on in {self.project.root}."
            self.console.show(Note(notice))
        if self.scheduler:
            self.scheduler.attach(conversation.id)
        return conversation

    def _schedule_refusal(self, task: str) -> str:
        return schedule_refusal(self.commands, task)

    async def __aenter__(self) -> Self:
        try:
            await self.start()
        except BaseException:
            await self.close("error")
            raise
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if kind is None:
            await self.close("exit")
        elif kind is asyncio.CancelledError:
            await self.close("interrupted")
        else:
            await self.close("error")

    async def start(self) -> None:
        if self.config.max_cost is not None and self.agent.choice:
            self.agent.spending.require_price(self.agent.choice)
        remove_unused_placeholders(self.project.state_folder)  # Those of a run that was killed.
        self.hooks.keep_changes()
        self.refresh(user_present=self.config.user_present)
        if self.console.interactive:
            for move in self.runtime.moves or ():
                await self._offer_to_carry_over(move)
        self.hooks.require_loaded()
        await self._complete_config_for_this_run()
        self._warn_of_hooks_above()
        if self.config.activate or not await self.offer_new_hooks():
            announce_inactive_hooks(self.hooks)
        if self.runtime.permissions.mode == Mode.AUTO:
            from superagent.authoring.sandboxing import prepare_auto_mode

            prepare_auto_mode(self.hooks)
        self._warn_of_rules_for_unknown_tools(servers_known=self._servers is None)
        self._started = True
        resumed = self.config.resume or self.config.resume_latest
        await self.agent.fire(Event.SESSION_START, {"source": "resume" if resumed else "startup"})

    async def offer_new_hooks(self) -> bool:
        """Ask once about each hook that is new on this machine. Return whether the user was asked."""
        names = undecided_hooks(self.hooks)
        if not names or not self.console.interactive:
            return False
        from superagent.authoring.switching import offer_hooks

        await offer_hooks(self.hooks, names)
        self.refresh()
        return True

    async def _complete_config_for_this_run(self) -> None:
        """`--activate` is an activation too, so it asks for what is missing."""
        hooks = [hook for name, hook in self.hooks.active.items() if name not in self.hooks.activated]
        if any(hook.owner.keys for hook in hooks):
            from superagent.authoring.configuring import ask_for_missing

            await ask_for_missing(self.hooks, [hook for hook in hooks if not hook.owner.runs_without_values])

    async def _offer_to_carry_over(self, move: Move) -> None:
        # Activation never comes first, so that a stray Enter lets no code run.
        choices = []
        if move.deny_rules:
            choices.append(Choice("rules", "Yes, the deny rules"))
        choices.append(Choice("no", "No, and do not ask again"))
        if move.hooks:
            label = "Yes, the deny rules and the hooks" if move.deny_rules else "Yes, the hooks"
            choices.append(Choice("all", label, "Their code will run as you."))
        answer = await self.console.choose(f"Carry over what was set for {move.old.root}?", choices)
        if answer is None:
            return
        try:
            if answer in ("rules", "all"):
                carry_over_rules(move, self.project, self.settings)
            if answer == "all":
                carry_over_hooks(move, self.project, self.settings)
            mark_answered(move, self.project)
        except SuperagentError as error:
            self.console.show(Note(str(error), "error"))
        self.refresh()

    def _warn_of_rules_for_unknown_tools(self, *, servers_known: bool) -> None:
        known = [*self.hooks.reserved.tools, *(tool.name for tool in self.agent.pipeline.tools)]
        for warning in self.runtime.permissions.unknown_tools(known, servers_known=servers_known):
            if warning not in self._rule_warnings:
                self._rule_warnings.add(warning)
                self.console.show(Note(warning, "warning"))

    def _warn_of_hooks_above(self) -> None:
        above = git_root(self.project.root)
        if above and above != self.project.root and project_names(self.settings, above):
            warning = f"The hooks of {above} do not apply, as the project is its folder {self.project.root}."
            self.console.show(Note(warning, "warning"))

    async def close(self, reason: str = "exit") -> None:
        try:
            await self.background.close()
            if self._started:
                if self.background.has_run or (reason == "exit" and self.config.in_repl):
                    with suppress(ConfigError):  # Leaving is typed too, so the user's last edit is accepted.
                        self.refresh()
                await self.agent.fire(Event.SESSION_END, {"reason": reason})
        finally:
            if self.scheduler:
                self.scheduler.close()
            await self.agent.finish_background_work()
            if self._servers:
                await self._servers.close()
            await self.runtime.close()
            await self.agent.close()
            with suppress(OSError):
                session_env_path(self.project).unlink()

    async def dispatch(self, entered: Input) -> Outcome:
        async with self._one_at_a_time:
            return await dispatch(self, entered)

    def refresh(self, *, user_present: bool = True) -> None:
        """Read the hooks again, and offer what they now hold. No hook's code runs."""
        # While a background command runs, a change to a hook need not be the user's.
        self.runtime.refresh(user_present=user_present and not self.background.has_run)
        if self.hooks.offers is not self._offers:
            self._offers = self.hooks.offers
            self._follow_servers()
            self._take_offers()
        self._offer_tools()

    def _follow_servers(self) -> None:
        if self._servers is None and self.hooks.offers.servers:
            from superagent.mcp_client.servers import McpServers

            self._servers = McpServers(self.hooks, self.agent, on_change=self._take_server_offers)
        if self._servers:
            self._servers.follow_hooks()

    def start_servers(self) -> None:
        """Start the MCP servers in the background. A run that needs none, such as /help, never calls this."""
        if self._servers:
            self._servers.start()

    async def wait_for_servers(self) -> None:
        if self._servers:
            await self._servers.wait()
            self._warn_of_rules_for_unknown_tools(servers_known=True)

    def _take_server_offers(self) -> None:
        self._take_offers()
        self._offer_tools()

    def _take_offers(self) -> None:
        offers = self.hooks.offers
        named_commands = list(offers.commands)
        self._offered_tools = [
            *self.runtime.hook_tools(),
            subagent_tool(offers.agents, self._subagent_only_reads),
        ]
        if self._servers:
            named_commands += self._servers.commands
            taken = {tool.name for tool in self._offered_tools}
            self._offered_tools += [tool for tool in self._servers.tools if tool.name not in taken]
        self.commands = all_commands(self._builtin_commands, named_commands, offers.skills.values())

    def _subagent_only_reads(self, definition: AgentDefinition) -> bool:
        from superagent.agent.subagent_tools import only_reads

        return only_reads(self.agent.pipeline.tools, definition)

    def _offer_tools(self) -> None:
        offers = self.hooks.offers
        hook_tool_names = {tool.name for tool in offers.tools}
        own_tools = [tool for tool in self._builtin_tools if tool.name not in hook_tool_names]
        self.agent.pipeline.offer(
            [*own_tools, skill_tool(offers.skills), *self._cron_tools(), *self._offered_tools]
        )

    def _cron_tools(self) -> list[Tool]:
        if not self.scheduler:
            return []
        return cron_tools(self.scheduler, self._is_hook_command, self.config.in_repl)

    def _is_hook_command(self, line: str) -> bool:
        return is_hook_command(self.commands, line)

    def is_unblockable(self, line: str) -> bool:
        """Whether the line is a command that works however broken the hooks are."""
        word = command_word(line)
        return any(command.unblockable and word in command.names for command in self._builtin_commands)

    def command_context(self) -> CommandContext:
        return CommandContext(
            project=self.project,
            settings=self.settings,
            console=self.console,
            hooks=self.hooks,
            host=self.agent,
            pipeline=self.agent.pipeline,
            scheduler=self.scheduler,
            commands=self.commands,
            conversation=self.agent.conversation,
            instructions=self.agent.instructions,
            checkpoints=self.agent.checkpoints,
            model=self.agent.choice,
            context_window=self.agent.context_window,
            client=self.agent.model,
            spending=self.agent.spending,
            mode=self.runtime.permissions.mode,
            in_repl=self.config.in_repl,
            wait_for_servers=self.wait_for_servers,
        )

    async def switch_conversation(self, conversation_id: str | None) -> None:
        conversation = self._open(conversation_id)
        source = "resume" if conversation_id else "clear"
        try:
            await self.agent.fire(Event.SESSION_END, {"reason": source})
        finally:
            self.agent.use_conversation(conversation)
        await self.agent.fire(Event.SESSION_START, {"source": source})

    async def new_conversation(self) -> None:
        # Nobody typed, so a hook that changed meanwhile must not run as the old conversation ends.
        self.refresh(user_present=False)
        await self.switch_conversation(None)

    async def notify(self, message: str) -> None:
        await self.agent.notify(message)
