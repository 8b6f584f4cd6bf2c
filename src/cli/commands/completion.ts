import { type Command, UsageError } from "../command.ts";
import { printJson, write } from "../terminal/output.ts";

// Each script passes the words up to the cursor to `mcp-facade __complete`, which prints a candidate a line, with any
// description after a tab. Its exit status 3 asks for the shell's own completion of files.

const BASH = `_mcp_facade() {
  local line found word=\${COMP_WORDS[COMP_CWORD]} words
  # COMP_WORDS is also split at "=" and ":".
  read -ra words <<< "\${COMP_LINE:0:COMP_POINT}"
  [[ \${COMP_LINE:COMP_POINT-1:1} == " " ]] && words+=("")
  local whole=\${words[\${#words[@]}-1]}
  local before=\${whole%"\${whole##*[=:]}"}
  COMPREPLY=()
  found=$(mcp-facade __complete "\${words[@]:1}" 2>/dev/null)
  if (($? == 3)); then
    compopt -o default 2>/dev/null
    return
  fi
  while IFS=$'\\t' read -r line _; do
    [[ $line ]] && printf -v word %q "\${line#"$before"}" && COMPREPLY+=("\${word//\\\\,/,}")
  done <<< "$found"
  return 0
}
complete -F _mcp_facade mcp-facade
`;

const ZSH = `#compdef mcp-facade
_mcp-facade() {
  local found line
  local -a described
  found=$(mcp-facade __complete "\${(@Q)words[2,CURRENT-1]}" "\${(Q)PREFIX}" 2>/dev/null)
  if (($? == 3)); then
    compset -P '--*='
    _files
    return
  fi
  for line in \${(f)found}; do described+=("\${\${\${line//\\\\/\\\\\\\\}//:/\\\\:}/$'\\t'/:}"); done
  _describe mcp-facade described
}
if [[ $funcstack[1] == _mcp-facade ]]; then _mcp-facade "$@"; else compdef _mcp-facade mcp-facade; fi
`;

const FISH = `function __mcp_facade
  set -l word (commandline -ct)
  set -l words (commandline -opc)
  mcp-facade __complete $words[2..] "$word" 2>/dev/null
  if test $status = 3
    set -l option (string match -r -- '^--[^=]+=' "$word"; or echo)
    printf '%s\\n' "$option"(__fish_complete_path (string replace -r -- '^--[^=]+=' '' "$word"))
  end
end
complete -c mcp-facade -f -a '(__mcp_facade)'
`;

const SCRIPTS = new Map(Object.entries({ bash: BASH, zsh: ZSH, fish: FISH }));

export const command: Command = {
  synopsis: "bash|zsh|fish",
  about:
    "Prints a script that completes commands, options, servers, tools, profiles and secrets. It starts no server.\n\n" +
    '  bash, in ~/.bashrc:                    eval "$(mcp-facade completion bash)"\n' +
    '  zsh, in ~/.zshrc after compinit:       eval "$(mcp-facade completion zsh)"\n' +
    "  fish, in ~/.config/fish/config.fish:   mcp-facade completion fish | source",
  arity: [1, 1],
  async run({ args: [shell = ""], json }) {
    const script = SCRIPTS.get(shell);
    if (!script) throw new UsageError(`there is no completion for "${shell}"; the shells are bash, zsh and fish`);
    if (json) printJson({ shell, script });
    else write(script);
    return 0;
  },
};
