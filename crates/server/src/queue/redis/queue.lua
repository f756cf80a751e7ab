-- The operations on the queue. Redis runs a script atomically, also in its append-only file, so no crash
-- leaves a job half moved. The first argument names the operation.
--
-- At `maxmemory`, Redis stops a script only if its first write is one that adds data. So the
-- operations of workers start with a deletion or a claim, and a full server can still be emptied.
--
-- limbwise:stream:HASH   the unfinished jobs of a key, as entries of version, id and bytes
-- limbwise:bytes:HASH    the sum of their bytes
-- limbwise:results:HASH  the ids of the results that are kept, by the time at which they expire
-- limbwise:job:ID        the record of a job, and later its outcome
-- limbwise:body:ID       its input or witness, which is a key of its own so that Lua never copies it
-- limbwise:request:HASH  the job and the hash of the body, for an idempotency key

local VERSION = "1"
local GROUP = "workers"
local DEATHS_BEFORE_RUNNING_ALONE = 2
local MAX_FAILING_WORKERS = 3
local PAGE = 256
-- A job that no worker ends in a day is dropped, so that a retired key leaves no witness behind.
local UNFINISHED_MS = 24 * 60 * 60 * 1000
local RETIRED_WORKER_MS = 60 * 60 * 1000

-- selene: allow(undefined_variable)
local call, error_reply, decode, arguments = redis.call, redis.error_reply, cjson.decode, ARGV
local operations = {}

local function named(kind, id)
    return "limbwise:" .. kind .. ":" .. id
end

local function now_ms()
    local time = call("TIME")
    return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function by_name(pairs_in_a_row)
    local fields = {}
    for index = 1, #pairs_in_a_row, 2 do
        fields[pairs_in_a_row[index]] = pairs_in_a_row[index + 1]
    end
    return fields
end

-- Returns the time of the oldest entry that no worker has had, if there is one.
local function first_queued_ms(stream)
    local delivered = by_name(call("XINFO", "GROUPS", stream)[1])["last-delivered-id"]
    local entry = call("XRANGE", stream, "(" .. delivered, "+", "COUNT", 1)[1]
    return entry and tonumber(string.match(entry[1], "%d+"))
end

local function acknowledge(hash, entry, bytes)
    call("XACK", named("stream", hash), GROUP, entry)
    if call("XDEL", named("stream", hash), entry) == 1 then
        call("DECRBY", named("bytes", hash), bytes)
    end
end

-- Returns why a job cannot be added, if it cannot.
local function refusal(hash, bytes, max_jobs, max_bytes, max_results)
    local jobs, results = call("XLEN", named("stream", hash)), named("results", hash)
    local all_bytes = (call("GET", named("bytes", hash)) or 0) + bytes
    if jobs >= tonumber(max_jobs) or (jobs > 0 and all_bytes > tonumber(max_bytes)) then
        return "full"
    end
    if max_results and jobs + call("ZCOUNT", results, now_ms(), "+inf") >= tonumber(max_results) then
        return "results"
    end
end

-- Adds a job whose body is stored already, and returns its id or a refusal. Without the body, this only
-- asks for room. A client that waits has a `channel` for the outcome, and any other has `max_results`.
function operations.add(json)
    local new = decode(json)
    local id, stream, body = new.id, named("stream", new.hash), named("body", new.id)
    if call("EXISTS", named("job", id)) == 1 then
        return id
    end
    local request = new.request and named("request", new.request)
    local earlier = request and call("HMGET", request, "id", "body") or {}
    local answer = earlier[1] and (earlier[2] == new.body_hash and earlier[1] or "other body")
        or refusal(new.hash, new.bytes, new.max_jobs, new.max_bytes, new.max_results)
    if answer then
        call("DEL", body)
        return answer
    end
    if call("PEXPIRE", body, UNFINISHED_MS) == 0 then
        return "no body"
    end

    if call("EXISTS", stream) == 0 then
        call("XGROUP", "CREATE", stream, GROUP, 0, "MKSTREAM")
        call("DEL", named("bytes", new.hash))
    end
    if not first_queued_ms(stream) then
        call("PUBLISH", "limbwise:arrivals", new.hash)
    end
    local entry = call("XADD", stream, "*", "version", VERSION, "id", id, "bytes", new.bytes)
    call("INCRBY", named("bytes", new.hash), new.bytes)
    local job = named("job", id)
    call("HSET", job, "version", VERSION, "state", "queued", "hash", new.hash, "entry", entry)
    call("HSET", job, "bytes", new.bytes, "keep_ms", new.keep_ms, "channel", new.channel or "")
    if request then
        call("HSET", request, "id", id, "body", new.body_hash)
        call("PEXPIRE", request, UNFINISHED_MS)
        call("HSET", job, "request", request)
    end
    for _, key in ipairs({ job, stream, named("bytes", new.hash) }) do
        call("PEXPIRE", key, UNFINISHED_MS)
    end
    return id
end

-- Stores the outcome of a job that has none, and only then acknowledges it.
function operations.finish(id, outcome)
    call("DEL", named("body", id))
    local key = named("job", id)
    local job = by_name(call("HGETALL", key))
    if not job.state or job.state == "ended" then
        return
    end
    call("HSET", key, "state", "ended", "outcome", outcome)
    acknowledge(job.hash, job.entry, job.bytes)
    call("PEXPIRE", key, job.keep_ms)
    if job.request then
        call("PEXPIRE", job.request, job.keep_ms)
    end
    if job.channel ~= "" then
        call("PUBLISH", job.channel, id .. " " .. outcome)
        return
    end
    local results, now = named("results", job.hash), now_ms()
    call("ZREMRANGEBYSCORE", results, "-inf", now)
    call("ZADD", results, now + job.keep_ms, id)
    call("PEXPIRE", results, job.keep_ms)
end

function operations.forget(id)
    local job = call("HMGET", named("job", id), "state", "hash", "entry", "bytes")
    call("DEL", named("job", id), named("body", id))
    if job[1] and job[1] ~= "ended" then
        acknowledge(job[2], job[3], job[4])
    end
end

-- Notes that a worker cannot do a job, which then waits for `reclaim` without counting as a death.
function operations.give_back(id, worker, outcome)
    local job = named("job", id)
    if call("HGET", job, "state") ~= "running" then
        return
    end
    call("HDEL", job, "alone")
    call("HSET", job, "state", "queued", "failure", outcome)
    local is_new = call("HSETNX", job, "failed by " .. worker, 1) == 1
    if is_new and call("HINCRBY", job, "failures", 1) >= MAX_FAILING_WORKERS then
        operations.finish(id, outcome)
    end
end

-- Returns the id of each entry's job and whether it must run alone, and the number of entries of another
-- version. Those stay pending, and so pass from worker to worker until one knows the version.
local function lease(hash, entries, outcome_of_a_killer)
    local leases, foreign = {}, 0
    for _, entry in ipairs(entries) do
        local fields = by_name(entry[2])
        local job = fields.version == VERSION and named("job", fields.id)
        local state, alone, deaths = unpack(job and call("HMGET", job, "state", "alone", "deaths") or {})
        if not job then
            foreign = foreign + 1
        elseif not state then
            acknowledge(hash, entry[1], fields.bytes)
        elseif alone then
            operations.finish(fields.id, outcome_of_a_killer)
        else
            deaths = state == "running" and call("HINCRBY", job, "deaths", 1) or tonumber(deaths or 0)
            call("HSET", job, "state", "running")
            table.insert(leases, { fields.id, deaths >= DEATHS_BEFORE_RUNNING_ALONE and 1 or 0 })
        end
    end
    return leases, foreign
end

-- Returns the milliseconds after which to ask again, or false if no job is left, and then as `lease` does.
function operations.take(hash, worker, count, min_wait_ms)
    local stream = named("stream", hash)
    local since = call("EXISTS", stream) == 1 and first_queued_ms(stream)
    local too_early_ms = since and min_wait_ms - math.max(now_ms() - since, 0)
    if not since or too_early_ms > 0 then
        return { too_early_ms or false, {}, 0 }
    end
    local entries = call("XREADGROUP", "GROUP", GROUP, worker, "COUNT", count, "STREAMS", stream, ">")[1][2]
    return { #entries == tonumber(count) and 0, lease(hash, entries) }
end

-- Returns the workers that have taken or renewed a job within a lease, and removes those that are long gone.
local function busy_workers(stream, lease_ms)
    local busy = {}
    for _, consumer in ipairs(call("XINFO", "CONSUMERS", stream, GROUP)) do
        local worker = by_name(consumer)
        if worker.idle < lease_ms then
            table.insert(busy, worker.name)
        elseif worker.pending == 0 and worker.idle > RETIRED_WORKER_MS then
            call("XGROUP", "DELCONSUMER", stream, GROUP, worker.name)
        end
    end
    return busy
end

-- Returns whether the worker has given this entry's job back. If the job is overdue, any idle worker would
-- have taken it by now, so it then fails unless one of the busy ones has yet to try it.
local function has_given_back(stream, entry, worker, is_overdue, busy)
    local fields = by_name((call("XRANGE", stream, entry, entry)[1] or { entry, {} })[2])
    local job = fields.version == VERSION and by_name(call("HGETALL", named("job", fields.id))) or {}
    if not job["failed by " .. worker] then
        return false
    end
    for _, other in ipairs(busy) do
        is_overdue = is_overdue and job["failed by " .. other]
    end
    if is_overdue then
        operations.finish(fields.id, job.failure)
    end
    return true
end

-- Takes the jobs whose leases have run out, and answers as `take` does.
function operations.reclaim(hash, worker, count, lease_ms, outcome_of_a_killer)
    local stream, entries, start = named("stream", hash), {}, "-"
    if call("EXISTS", stream) == 0 then
        return { false, {}, 0 }
    end
    local busy = busy_workers(stream, tonumber(lease_ms))
    repeat
        local page = call("XPENDING", stream, GROUP, "IDLE", lease_ms, start, "+", PAGE)
        for _, pending in ipairs(page) do
            local entry, is_overdue = pending[1], pending[3] >= 2 * lease_ms
            if #entries < tonumber(count) and not has_given_back(stream, entry, worker, is_overdue, busy) then
                entries[#entries + 1] = call("XCLAIM", stream, GROUP, worker, 0, entry)[1] or nil
            end
            start = "(" .. entry
        end
    until #page < PAGE or #entries == tonumber(count)
    return { #entries > 0 and 0, lease(hash, entries, outcome_of_a_killer) }
end

-- Renews the leases of the jobs, by resetting their idle time in the pending entries list.
function operations.renew(worker, ids)
    for id in string.gmatch(ids, "%S+") do
        local job = call("HMGET", named("job", id), "state", "hash", "entry")
        if job[1] == "running" then
            call("XCLAIM", named("stream", job[2]), GROUP, worker, 0, job[3], "JUSTID")
        end
    end
end

-- Marks a job that runs alone. The HDEL only makes the first write a deletion.
function operations.start_alone(id)
    if call("HGET", named("job", id), "state") == "running" then
        call("HDEL", named("job", id), "alone")
        call("HSET", named("job", id), "alone", 1)
    end
end

-- Returns the state and the outcome of a job.
function operations.status(id)
    local job = call("HMGET", named("job", id), "version", "state", "outcome")
    if job[1] and job[1] ~= VERSION then
        return error_reply("ERR the job has format version " .. job[1] .. ", which is not known")
    end
    return { job[2], job[3] }
end

function operations.unfinished(hash)
    return call("XLEN", named("stream", hash))
end

return operations[arguments[1]](unpack(arguments, 2))
