---@param fake table
---@param world bridge.testing.World
return function(fake, _, world)
  function fake.inbox.retry(id, route)
    local job = world.jobs[id]
    if not job or not job.done then
      return nil, "that message is no longer stored, or is still being handled", "gone"
    end
    local data = world.copy(job.data)
    if job.name == "message" then
      data.again, data.route = true, route
    end
    world.post(job.name, data, job)
  end

  function fake.inbox.stop()
    return 0
  end

  function fake.inbox.take_back()
    return {}
  end

  function fake.inbox.note(route, why)
    world.job.route, world.job.why = route, why
  end

  function fake.inbox.said()
    return world.job.said
  end
end
