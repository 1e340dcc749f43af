package api

import (
	"fmt"
	"time"

	"bridge/host/agent/quota"
	"bridge/host/agent/runs"
	"bridge/host/agent/usage"
	"bridge/host/ops/web"
	"bridge/host/script"
	"bridge/host/sys/files"
)

type periodArg struct {
	Period script.Duration `json:"period" doc:"How far back to count."`
}

func (p periodArg) since(e *Env) time.Time { return e.Now().Add(-p.Period) }

// meter first lets a run that has just ended reach the books.
func meter(c call) *quota.Meter {
	_ = c.DB.CatchUp() // on a failing disk, what is stored is the best there is
	return c.Meter
}

var usageModule = module("usage",
	"What the agent has used on this computer. A percentage is given only where it rests on a reading of the quota.",
	script.DeclareClass[quota.Report]("UsageReport", "The use of a period, and the state of the quota."),
	script.DeclareClass[usage.Tokens]("UsageTokens", "The tokens of some replies."),
	script.DeclareClass[usage.Row]("UsageRow", "The use of one day, model or project."),
	script.DeclareClass[usage.Share]("UsageRoute", "The use of one of the bridge's routes, or of all."),
	script.DeclareClass[runs.Spent]("UsageSpent", "What the agent reported for some of the bridge's runs."),
	script.DeclareClass[quota.Reading]("QuotaReading", "How much of a quota is spent."),
	script.DeclareClass[quota.Cost]("MessageCost", "What the runs for one message used."),
	script.DeclareClass[quota.Share]("QuotaShare", "A part of the weekly quota."),
	declare("report", script.Waits, "Counts all use from the transcripts.\n\nReturns what `bridge usage --json` prints.",
		func(c call, a periodArg) (*quota.Report, error) {
			return meter(c).Report(c.Ctx, a.since(c.Env), c.Zone())
		}),
	declare("spent", script.Effect, "Totals the bridge's own runs, without reading a transcript.\n\nReturns their tokens and cost.",
		func(c call, a periodArg) (runs.Spent, error) { return meter(c).Spent(a.since(c.Env)) }),
	// Not Waits: the budget asks this before a run has its place in the lane, and later messages must not overtake it.
	declare("weekly", script.Effect, "Says how much of an engine's weekly quota is spent.\n\nReturns the reading, or nil when there is none.",
		func(c call, a struct {
			engineArg
			Dir string `json:"dir,omitempty" doc:"A folder. If it is on another computer, that one's own reading goes first."`
		}) (*quota.Reading, error) {
			if computer := files.Computer(a.Dir); computer != "" {
				if reading, _ := meter(c).Weekly(c.Ctx, computer+"/"+c.Engine.Prefix(a.Engine)); reading != nil {
					return reading, nil
				}
			}
			return meter(c).Weekly(c.Ctx, c.Engine.Prefix(a.Engine))
		}),
	declare("message", script.Waits, "Measures the runs that a message started.\n\nReturns what they used.",
		func(c call, a struct {
			ID int64 `json:"id" doc:"The message's id, or the event of one of the bot's answers."`
		}) (quota.Cost, error) {
			return meter(c).Cost(c.Ctx, a.ID)
		}),
)

var dashboardModule = module("dashboard",
	"The page that shows what the bridge is doing.",
	script.DeclareClass[web.State]("DashboardState", "Where the dashboard is, or why it is not there."),
	declare("open", script.Effect, "Finds the dashboard, after any change.\n\nReturns its addresses.\n\n"+
		"They hold the key, so show them to the owner only.",
		func(c call, a struct {
			Change web.Change `json:"change,omitempty" doc:"What to alter first."`
		}) (web.State, error) {
			return c.Web.Open(a.Change)
		}),
	declare("error", script.Effect, "Lists an error on the page, which keeps the latest five for a week.",
		func(c call, a struct {
			Text string `json:"text" doc:"The error. The page gets its first 1,000 characters."`
		}) (none, error) {
			text := fmt.Sprintf("%.1000s", c.Config.Redact(a.Text))
			return none{}, c.Web.NoteFault(web.Fault{At: c.Now(), Error: text})
		}),
)
