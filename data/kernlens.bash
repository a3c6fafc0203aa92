# Bash completion for kernlens and kernlens-cli. Commands, options, filters and devices are asked of
# the program, so the user's own filters complete too. The functions share the variables of
# _kernlens(): the programs, and bash-completion's cur, prev, words and cword.
# shellcheck shell=bash

_kernlens_images='png|jp?(e)g|bmp|tif?(f)|webp|hei[cf]|hif|avif|jxl|gif|p[abgnp]m'
_kernlens_images+='|dng|3fr|arw|cr[23w]|dcr|erf|iiq|kdc|mef|mos|mrw|nef|nrw|orf|pef|raf|rw[2l]|sr[2fw]'

# Prints a word as the program would get it. Nothing in it is expanded.
_kernlens_unquote() {
  local word=$1 quote='' plain='' i c
  for ((i = 0; i < ${#word}; i++)); do
    c=${word:i:1}
    if [[ $c == \\ && $quote != \' ]]; then
      plain+=${word:(++i):1}
    elif [[ $c == [\"\'] && ${quote:-$c} == "$c" ]]; then
      [[ $quote ]] && quote='' || quote=$c
    else
      plain+=$c
    fi
  done
  printf %s "$plain"
}

# Offers each line of its input that starts with what is typed, in any letter case. Bash replaces
# only $replaced, which starts after an open quote or else after the last colon or equals sign.
_kernlens_offer() {
  local typed tail line escape quote=${cur%"$replaced"}
  typed=$(_kernlens_unquote "$cur")
  quote=${quote: -1}
  [[ $quote == [\"\'] ]] || quote=''
  tail=$(_kernlens_unquote "$quote$replaced")
  case $quote in
    \') escape="s/'/'\\\\''/g" ;;
    \") escape='s/["$`\]/\\&/g' ;;
    *) escape='s/[][[:blank:]"'\''$`\!#&()*;<>?{|}]/\\&/g' ;;
  esac
  mapfile -t COMPREPLY < <(while IFS= read -r line; do
    [[ ${line,,} != "${typed,,}"* ]] || printf '%s\n' "${line:${#typed}-${#tail}}"
  done | sed "$escape")
}

_kernlens_offer_words() {
  _kernlens_offer < <(printf '%s\n' "$@")
}

# _kernlens_query KEY COMMAND...: the texts under a key in the command's JSON, one a line. The depth
# of the key is told by its indentation.
_kernlens_query() {
  local key=$1
  shift
  "$cli" "$@" --json 2>/dev/null | sed -En "s/^$key : \"(.*)\",?$/\1/p" | sed -E 's/\\(.)/\1/g'
}

# _kernlens_values ID PARAMETER [--masks]
_kernlens_values() {
  "$cli" filters "$1" "${@:3}" --json 2>/dev/null | awk -v id="\"$2\"," '
    $1 == "\"id\"" { mine = $3 == id }
    mine && $1 == "\"type\"" && $3 ~ /switch/ { print "true\nfalse" }
    $1 ~ /^]/ { inside = 0 }
    inside { gsub(/^ *"|",?$/, ""); print }
    mine && $1 == "\"choices\"" { inside = 1 }'
}

# _kernlens_filter_ids TYPED [--masks]
_kernlens_filter_ids() {
  local path kinds='mfg|mar|cl|onnx|cube'
  _kernlens_query ' {6}"id"' filters "${@:2}"
  [[ -z ${2-} ]] || kinds+="|$_kernlens_images"
  [[ $1 ]] || return 0
  compgen -f -- "$1" | while IFS= read -r path; do
    if [[ -d ${path/#\~/$HOME} ]]; then
      printf '%s/\n' "$path"
    elif [[ ${path,,} == *.@($kinds) ]]; then
      printf '%s\n' "$path"
    fi
  done
}

# ID[:name=value,...]; with --masks, that of a mask.
_kernlens_filter() {
  local typed id setting before name
  typed=$(_kernlens_unquote "$cur")
  id=${typed%:*}
  id=${id/#\~/$HOME}
  setting=${typed##*[:,]}
  before=${typed%"$setting"}
  compopt -o nospace
  if [[ $typed != *:* ]]; then
    _kernlens_offer < <(_kernlens_filter_ids "$typed" "$@")
  elif [[ $setting == *=* ]]; then
    _kernlens_offer < <(_kernlens_values "$id" "${setting%%=*}" "$@" | while IFS= read -r name; do
      printf '%s\n' "$before${setting%%=*}=$name"
    done)
  else
    _kernlens_offer < <({ _kernlens_query ' {10}"id"' filters "$id" "$@" && echo opacity; } |
      while IFS= read -r name; do
        [[ $before == *[:,]"$name="* ]] || printf '%s\n' "$before$name="
      done)
  fi
}

_kernlens_backend() {
  # Listing the devices starts their drivers, which takes a moment.
  if [[ $cur == *opencl:* ]]; then
    _kernlens_offer < <(_kernlens_query ' +"backend"' devices)
  else
    _kernlens_offer_words auto cpu opencl reference
  fi
}

# Fails if $prev is not an option that takes a value.
_kernlens_option_value() {
  case $prev in
    -f | --filter) _kernlens_filter ;;
    --mask) _kernlens_filter --masks ;;
    --blend)
      _kernlens_offer_words normal darken multiply color-burn lighten screen color-dodge overlay \
        soft-light hard-light difference exclusion hue saturation color luminosity
      ;;
    -b | --backend) _kernlens_backend ;;
    -r | --recipe) _filedir json ;;
    -m | --model) _filedir onnx ;;
    -o | --output | --strokes) _filedir ;;
    --format) _kernlens_offer_words png jpeg webp avif jxl tiff bmp ppm pgm pbm pam pnm ;;
    --depth) _kernlens_offer_words 8 16 ;;
    --emit) _kernlens_offer_words opencl filter ir ;;
    --after)
      _kernlens_offer_words lower pixels reductions nests ranges loops invariants windows taps \
        unroll tables unused storage arithmetic uniforms fusion addresses
      ;;
    --input-range) _kernlens_offer_words 1 255 mnist ;;
    --page) _kernlens_offer_words filters digits ;;
    *) _kernlens_help | grep -qE -- "^  (-., )?$prev=|^  $prev, [^ ]+=" ;;
  esac
}

_kernlens_help() {
  LC_ALL=C "$program" ${command:+"$command"} --help 2>/dev/null
}

_kernlens_argument() {
  local filters='mfg|mar|cl|onnx|cube'
  case $command in
    '') _filedir "@($_kernlens_images|$filters|json)" ;;
    apply | bench) _filedir "@($_kernlens_images)" ;;
    check) _filedir "@($filters)" ;;
    filters) _kernlens_offer < <(_kernlens_filter_ids "$(_kernlens_unquote "$cur")") ;;
    infer) _filedir '@(onnx|npy|pb)' ;;
    classify) _filedir ;;
  esac
  [[ ${COMPREPLY[0]-} != */ ]] || compopt -o nospace
}

_kernlens() {
  local cur prev words cword replaced=$2 program=${1/#\~/$HOME} command=''
  local cli=${program%-cli}-cli
  _init_completion -n := || return
  if [[ $cur == --*=* ]]; then
    prev=${cur%%=*}
    cur=${cur#*=}
  fi
  if [[ $program == "$cli" ]] && { ((cword == 1)) || [[ ${words[1]} == help ]]; }; then
    _kernlens_offer < <(_kernlens_help | sed -En 's/^  ([a-z]+) .*/\1/p')
    [[ $cur != -* ]] || _kernlens_offer_words --help --version
    return
  fi
  [[ $program != "$cli" ]] || command=${words[1]}
  if [[ $prev == -* ]] && _kernlens_option_value; then
    return
  elif [[ $cur == -* ]]; then
    _kernlens_offer < <(_kernlens_help | sed -En 's/^  (-., )?(--[a-z-]+).*/\2/p')
  else
    _kernlens_argument
  fi
}

complete -F _kernlens kernlens kernlens-cli
