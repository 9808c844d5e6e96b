# shellcheck shell=bash
# Sourced after setup.sh. Runs a small open model on this computer, for chat without a key.
: "${root:?}" "${cache:?}"

readonly model_name=granite-4.0-350m model_context=4096
readonly model_file=$cache/$model_name.gguf
readonly converter_packages=(gguf~=0.19.0 huggingface_hub~=2.9 ml_dtypes~=0.5 numpy~=2.2 safetensors~=0.8)

need_model_file() {
  local checkpoint=$cache/$model_name
  [[ -f $model_file ]] && return
  need_python_packages converter "to download and convert the model" "${converter_packages[@]}"
  say "Downloading ibm-granite/$model_name (Apache-2.0, 700 MB) from Hugging Face"
  HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_UPDATE_CHECK=1 "$cache/converter/bin/hf" download "ibm-granite/$model_name" \
    config.json model.safetensors tokenizer.json tokenizer_config.json chat_template.jinja \
    --local-dir "$checkpoint" >&2
  say "Converting it for llama.cpp, into $model_file"
  "$cache/converter/bin/python" "$root/scripts/to_gguf.py" "$checkpoint" "$model_file.part"
  mv "$model_file.part" "$model_file"
  rm -r "$checkpoint"
}

need_llama_server() {
  local why="to run the model"
  has llama-server && return
  if on_macos; then install_packages "$why" "" llama.cpp; else need_conda_package llama-server 'llama.cpp=*=cpu*' "$why"; fi
}

# Starts llama-server until this script ends, and sets `model_flags` to what `tapwright serve` needs to use it.
start_local_model() {
  local log=$cache/llama-server.$$.log url='' deadline
  need_llama_server
  need_model_file
  say "Starting $model_name. So small a model suits one-step requests only, such as \"open example.com\"."
  : >"$log"
  llama-server --model "$model_file" --alias "$model_name" --jinja --host 127.0.0.1 --port 0 \
    --ctx-size "$model_context" --parallel 1 >"$log" 2>&1 &
  local server=$!
  # shellcheck disable=SC2064 # The locals are gone by the time the trap runs.
  trap "kill $server 2>/dev/null && wait $server || true; rm -f $(printf %q "$log")" EXIT
  deadline=$((SECONDS + 120))
  until [[ $url ]]; do
    if ((SECONDS > deadline)) || ! kill -0 "$server" 2>/dev/null; then
      fail "llama-server did not start. Its last lines: $(tail -n 5 "$log")"
    fi
    sleep 0.2
    url=$(sed -n 's/.*listening on \(http:[^ ]*\).*/\1/p' "$log")
  done
  # shellcheck disable=SC2034 # The caller reads it.
  model_flags=(--model "compatible/$model_name" --model-url "$url/v1" --model-context "$model_context")
}
