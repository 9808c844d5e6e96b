-- For wrk, with one thread. Arguments: the first id, the whole answer with %ID% for its id, then header lines.
-- An answer is right if it is that text, byte for byte, for an id that was sent and not yet answered.

local BODY = '{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"list_devices","arguments":{}}}'

local id, head, before, after
local waiting = {}
-- Global, so that `done` can read them from the thread.
right, wrong, example = 0, 0, ""

function init(args)
  id = tonumber(args[1])
  before, after = args[2]:match("^(.*)%%ID%%(.*)$")
  head = "POST " .. wrk.path .. " HTTP/1.1\r\n" .. table.concat(args, "\r\n", 3) .. "\r\ncontent-length: "
end

function request()
  id = id + 1
  waiting[id] = true
  local body = BODY:format(id)
  return head .. #body .. "\r\n\r\n" .. body
end

function response(status, _, body)
  local answered = tonumber(body:sub(#before + 1, -#after - 1))
  if status == 200 and waiting[answered] and body == before .. answered .. after then
    waiting[answered] = nil
    right = right + 1
  else
    wrong, example = wrong + 1, status .. " " .. body
  end
end

local thread

function setup(only)
  thread = only
end

function done(summary, latency)
  local errors = summary.errors
  local lost = errors.connect + errors.read + errors.write + errors.timeout
  local figures = { thread:get("right"), thread:get("wrong") + lost, summary.duration, latency:percentile(99) }
  print("result " .. table.concat(figures, " ") .. " " .. thread:get("example"))
end
