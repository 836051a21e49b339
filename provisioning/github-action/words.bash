# shellcheck shell=bash

# split_words TEXT: sets the array `words` as a shell would split TEXT, and expands nothing.
# A job's container may have no program but bash to do it.
split_words() {
  local rest=$1 word='' started='' quote='' newline=$'\n'
  words=()
  while [[ -n $rest ]]; do
    local char=${rest:0:1} next=${rest:1:1}
    rest=${rest:1}
    if [[ $char == "$quote" ]]; then
      quote=''
    elif [[ $char == \\ && $quote != "'" && $next == "$newline" ]]; then
      rest=${rest:1}
    elif [[ $char == \\ && -n $next && (-z $quote || ($quote == '"' && $next == [\"\\\$\`])) ]]; then
      word+=$next started=yes rest=${rest:1}
    elif [[ -n $quote ]]; then
      word+=$char
    elif [[ $char == [\"\'] ]]; then
      quote=$char started=yes
    elif [[ $char == [$' \t\r\n'] ]]; then
      [[ -z $started ]] || words+=("$word")
      word='' started=''
    elif [[ $char == '#' && -z $started ]]; then
      rest=${rest#"${rest%%"$newline"*}"}
    else
      word+=$char started=yes
    fi
  done
  if [[ -n $quote ]]; then
    echo "mayfly: an input of the action opens a quote ($quote) and does not close it" >&2
    return 125
  fi
  [[ -z $started ]] || words+=("$word")
}
