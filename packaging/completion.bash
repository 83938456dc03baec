# Completion for leeway. Commands and options come from its help; anything else is a file.
_leeway() {
    local words=
    if ((COMP_CWORD == 1)); then
        words="$("$1" --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p') --help --version"
    elif [[ $2 == -* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _leeway leeway
