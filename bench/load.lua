-- For wrk. Sends the plan's requests in turn. An answer is right if its status is 200, its tag is that of a request in
-- flight, and it is as long as the answer that was read in full before.
local plan, lengths, in_flight = {}, {}, {}
local sent, run = 0, 0
right, wrong, example = 0, 0, ""

function init(args)
  run = tonumber(args[2])
  for line in io.lines(args[1]) do
    local tag, length, head, tail = line:match("^([^\t]+)\t(%d+)\t([^\t]+)\t?(.*)")
    lengths[tag], in_flight[tag] = tonumber(length), 0
    plan[#plan + 1] = { tag = tag, head = head, tail = tail, whole = tail == "" and wrk.format("POST", nil, nil, head) }
  end
end

function request()
  sent = sent + 1
  -- A prime stride reaches every part of a long plan in a short run.
  local each = plan[sent * 7919 % #plan + 1]
  in_flight[each.tag] = in_flight[each.tag] + 1
  if each.whole then return each.whole end
  local id = string.format("%08x-51c3-4e7a-9b2d-%012x", run, sent)
  return wrk.format("POST", nil, nil, each.head .. id .. each.tail)
end

function response(status, _, body)
  local tag = body:match("@%d+@")
  if status == 200 and lengths[tag] == #body and in_flight[tag] > 0 then
    right, in_flight[tag] = right + 1, in_flight[tag] - 1
  else
    wrong, example = wrong + 1, status .. " " .. body:sub(1, 600)
  end
end

local thread
function setup(only) thread = only end

function done(summary)
  local broken = summary.errors.connect + summary.errors.read + summary.errors.write + summary.errors.timeout
  print(string.format("right %d wrong %d %s", thread:get("right"), thread:get("wrong") + broken, thread:get("example")))
end
