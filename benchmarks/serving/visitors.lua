-- One of wrk's threads: one connection, on which one visitor after another takes a walk.
-- Arguments: a folder that holds the walks and takes samples, the user agent,
-- and what a view asks for: "page", "report", "both" or "file".

local SAMPLE_EVERY = 97
local BLOCK_BYTES = 400 -- a script's tag is shorter than this, and a block longer
local threads = {}

function setup(thread)
  thread:set("number", #threads)
  table.insert(threads, thread)
end

local walks, walk, step, cookie, reporting = {}, 1, 1, nil, false
local agent, asks, samples
views, blocks, bytes, wrong = 0, 0, 0, 0

function init(args)
  for line in io.lines(args[1] .. "/walks." .. number) do
    local pages = {}
    for page, size in line:gmatch("(%S+) (%d+)") do
      table.insert(pages, {page = page, size = tonumber(size)})
    end
    table.insert(walks, pages)
  end
  samples = io.open(args[1] .. "/samples." .. number, "wb")
  samples:setvbuf("no")
  agent, asks = args[2], args[3]
  reporting = asks == "report"
end

function request()
  local site, here, before = "http://" .. wrk.headers.Host, walks[walk][step], walks[walk][step - 1]
  local referer = before and site .. before.page
  local headers = {
    Host = wrk.headers.Host,
    Cookie = cookie,
    ["User-Agent"] = agent:gsub("140", tostring(100 + (walk + number) % 200)),
    ["Accept-Encoding"] = "gzip, deflate, br, zstd",
    ["Accept-Language"] = "en-US,en;q=0.9",
    ["Sec-Fetch-Site"] = (before or reporting) and "same-origin" or "none",
    ["Sec-Fetch-Mode"] = reporting and "cors" or "navigate",
    ["Sec-Fetch-Dest"] = reporting and "empty" or "document",
  }
  if asks == "file" then
    headers["Sec-Fetch-Mode"], headers["Sec-Fetch-Dest"] = "no-cors", "script"
    headers.Accept, headers.Cookie = "*/*", "minpath=" .. string.rep("a", 22)
    return wrk.format("GET", here.page, headers)
  elseif not reporting then
    headers.Accept = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
    headers.Referer = referer
    return wrk.format("GET", here.page, headers)
  end
  headers.Accept, headers.Origin, headers["Content-Type"] = "*/*", site, "application/json"
  headers.Referer = site .. here.page
  local report = '{"event":"view","page":"%s","referer":"%s","viewport":"width=device-width"}'
  return wrk.format("POST", "/_minpath/view", headers, report:format(here.page, referer or ""))
end

-- Decoding every page would make the client the slowest part. gzip ends with the page's length.
local function page_bytes(headers, body)
  if headers["Content-Encoding"] ~= "gzip" then return #body end
  local a, b, c, d = body:byte(-4, -1)
  return a + 256 * (b + 256 * (c + 256 * d))
end

function response(status, headers, body)
  local here = walks[walk][step]
  cookie = headers["Set-Cookie"] and headers["Set-Cookie"]:match("^[^;]*") or cookie
  bytes = bytes + #body
  if status ~= 200 then
    wrong = wrong + 1
  elseif reporting then
    if body:find('"href"', 1, true) then blocks = blocks + 1 end
  else
    local added = page_bytes(headers, body) - here.size
    if added < 0 or added > 8192 then wrong = wrong + 1 end
    if added > BLOCK_BYTES then blocks = blocks + 1 end
    if (views + number) % SAMPLE_EVERY == 0 then samples:write(here.page, " ", #body, "\n", body) end
  end
  if asks == "both" then
    reporting = not reporting
    if reporting then return end
  end
  views, step = views + 1, step + 1
  if step > #walks[walk] then walk, step, cookie = walk % #walks + 1, 1, nil end
end

function done(total)
  local e = total.errors
  print(total.duration / 1e6, e.connect + e.read + e.write + e.timeout)
  for _, thread in ipairs(threads) do
    print(thread:get("views"), thread:get("blocks"), thread:get("bytes"), thread:get("wrong"))
  end
end
