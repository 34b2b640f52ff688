#include "cli/assist/shell.hpp"

#include "cli/assist/help.hpp"
#include "compiler/check/certificate.hpp"
#include "grammar/tokens.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace bip {
namespace {

constexpr std::string_view bash_script = R"sh(# Completion of bip for bash: source <(bip completion bash)
_bip() {
    local word=$2 answer
    mapfile -t answer < <("${1/#\~/$HOME}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
    case ${answer[0]-} in
        models) mapfile -t COMPREPLY < <(compgen -d -- "$word"; compgen -f -X '!*.bip' -- "$word") ;;
        files) mapfile -t COMPREPLY < <(compgen -f -- "$word") ;;
        folders) mapfile -t COMPREPLY < <(compgen -d -- "$word") ;;
        *)
            answer=("${answer[@]:1}")
            COMPREPLY=("${answer[@]%%$'\t'*}")
            return
            ;;
    esac
    compopt -o filenames 2>/dev/null
    return 0
}
complete -F _bip bip
)sh";

constexpr std::string_view zsh_script = R"sh(#compdef bip
# Completion of bip for zsh: source <(bip completion zsh), after compinit, or save it as _bip in $fpath.
_bip() {
    local -a answer described
    answer=("${(@f)$(${~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
    [[ $answer[1] == words ]] || compset -P '--[^=]#='
    case $answer[1] in
        models) _files -g '*.bip(-.)' ;;
        files) _files ;;
        folders) _files -/ ;;
        words)
            described=("${(@)answer[2,-1]/$'\t'/:}")
            _describe bip described
            ;;
    esac
}
if [[ $funcstack[1] == _bip ]]; then _bip "$@"; else compdef _bip bip; fi
)sh";

constexpr std::string_view fish_script = R"sh(# Completion of bip for fish: bip completion fish | source
function __bip_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    set -e words[1]
    set -l answer ($program --complete $words "$word" 2>/dev/null)
    switch "$answer[1]"
        case models
            __fish_complete_path "$word" | string match -re '(\.bip|/)(\t|$)'
        case files
            __fish_complete_path "$word"
        case folders
            __fish_complete_directories "$word"
        case words
            string join \n -- $answer[2..]
    end
end
complete -c bip -f -a '(__bip_complete)'
)sh";

// How far the words before the cursor have come.
struct Reading {
    const CommandDescription* command = nullptr;
    const OptionDescription* awaited = nullptr; // the next word is its value
    std::size_t positionals = 0;
    bool in_value = false; // bash makes three words of `a=b`

    const OptionDescription* option_named(std::string_view name) const {
        const auto found = std::ranges::find_if(command->options, [&](const OptionDescription& option) {
            return std::ranges::contains(option.names, name) && !option.value.empty();
        });
        return found == command->options.end() ? nullptr : &*found;
    }

    const OptionDescription* next_positional() const {
        std::size_t place = 0;
        for (const OptionDescription& option : command->options)
            if (option.names.empty() && (place++ == positionals || option.repeats))
                return &option;
        return nullptr;
    }

    void take(std::string_view word) {
        if (word == "=") {
            in_value = awaited == nullptr;
            return;
        }
        if (std::exchange(in_value, false) || std::exchange(awaited, nullptr) != nullptr)
            return;
        const auto inner = std::ranges::find(command->commands, word, &CommandDescription::name);
        if (word.starts_with('-'))
            awaited = option_named(word);
        else if (inner != command->commands.end())
            command = &*inner;
        else
            ++positionals;
    }
};

struct Answer {
    std::string_view lead; // of `--option=value`
    std::string_view typed;
    std::string text = "words\n";

    void add(std::string_view word, std::string_view purpose = {}) {
        if (word.starts_with(typed))
            text += fmt::format("{}{}{}{}\n", lead, word, purpose.empty() ? "" : "\t", purpose);
    }

    void add_commands(const CommandDescription& program) {
        for (const CommandDescription& command : program.commands)
            add(command.name, command.purpose);
    }

    void add_options(const CommandDescription& command) {
        for (const OptionDescription& option : command.options)
            for (const std::string& name : option.names)
                add(name, option.purpose);
    }

    void add_values(const OptionDescription& option, const CommandDescription& program) {
        for (const std::string& choice : option.choices)
            add(choice);
        if (option.value == "MODEL") {
            text = "models\n";
        } else if (option.value == "DIR") {
            text = "folders\n";
        } else if (option.value.starts_with("FILE") || option.value == "PATH") {
            text = "files\n";
        } else if (option.value == "CLAIM") {
            for (int kind = 0; kind <= std::to_underlying(ClaimKind::variance); ++kind)
                add(name_of(static_cast<ClaimKind>(kind)));
        } else if (option.value == "TOPIC") {
            add_commands(program);
            for (const std::string& topic : help_topics())
                if (is_name(topic))
                    add(topic, entries_for(topic).front()->form);
        }
    }
};

} // namespace

std::string_view completion_script(std::string_view shell) {
    if (shell == "bash")
        return bash_script;
    return shell == "zsh" ? zsh_script : fish_script;
}

std::string shell_candidates(const CommandDescription& program, std::span<const std::string> words) {
    Reading reading{&program};
    Answer answer;
    if (!words.empty()) {
        for (const std::string& word : words.first(words.size() - 1))
            reading.take(word);
        if (words.back() == "=")
            reading.take("=");
        else
            answer.typed = words.back();
    }
    if (const std::size_t equals = answer.typed.find('=');
        answer.typed.starts_with("--") && equals != std::string_view::npos) {
        reading.awaited = reading.option_named(answer.typed.substr(0, equals));
        answer.lead = answer.typed.substr(0, equals + 1);
        answer.typed.remove_prefix(equals + 1);
    }
    const bool dashed = answer.typed.starts_with('-');
    if (reading.awaited)
        answer.add_values(*reading.awaited, program);
    else if (reading.in_value || !answer.lead.empty())
        return answer.text;
    else if (!dashed && !reading.command->commands.empty())
        answer.add_commands(*reading.command);
    else if (const OptionDescription* positional = reading.next_positional();
             positional != nullptr && !dashed)
        answer.add_values(*positional, program);
    else
        answer.add_options(*reading.command);
    return answer.text;
}

} // namespace bip
