package api

import (
	"bridge/host/agent"
	"bridge/host/sys/fault"
)

type engineArg struct {
	Engine agent.Choice `json:"engine,omitempty" doc:"Which one."`
}

func listEngines(c call, _ none) (all []agent.About, _ error) {
	for _, engine := range c.Engine.Known() {
		all = append(all, engine.About())
	}
	return all, nil
}

func describeEngine(c call, a struct {
	engineArg
	Session string `json:"session,omitempty" doc:"A session, whose engine is then meant."`
}) (agent.About, error) {
	engine, err := c.Engine.Pick(a.Engine)
	if a.Session != "" {
		engine, _ = c.Engine.Of(a.Session)
	} else if err != nil {
		return agent.About{}, err
	}
	return engine.About(), nil
}

func listModels(c call, a engineArg) ([]agent.Model, error) {
	engine, err := c.Engine.Pick(a.Engine)
	if err != nil {
		return nil, err
	}
	models, err := engine.Models(c.Ctx, c.Host.Env())
	return append([]agent.Model{}, models...), err
}

func divertRuns(c call, a struct {
	From string       `json:"from" doc:"The outage's engine."`
	To   agent.Choice `json:"to" doc:"The one that stands in."`
}) (none, error) {
	if !c.Job.ByOwner() {
		return none{}, fault.New("owner_only", "only the owner may choose that")
	} else if !c.Runs.Divert(a.From, a.To) {
		return none{}, fault.New("over", "that engine's limit has been reset")
	}
	return none{}, nil
}
