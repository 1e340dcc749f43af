package runs

import (
	"cmp"
	"encoding/json"
	"slices"

	"bridge/host/agent"
	"bridge/host/store"
)

// grants holds a list of them for each project's folder, and for the workspace.
const grants store.Space = "grants"

// Remembered is a grant with the folder that it belongs to.
type Remembered struct {
	agent.Grant
	Dir string `json:"dir" doc:"The project's folder, or the workspace."`
}

// Granted returns what a project remembers.
func (r *Runs) Granted(dir string) (list []agent.Grant) {
	if _, err := grants.Get(r.DB, dir, &list); err != nil {
		r.Log.Error("cannot read a project's grants, so its agent asks again", "error", err)
	}
	return list
}

// Grants lists what every project remembers.
func (r *Runs) Grants() ([]Remembered, error) {
	all := []Remembered{}
	dirs, err := grants.Keys(r.DB, "")
	for _, dir := range dirs {
		for _, grant := range r.Granted(dir) {
			all = append(all, Remembered{grant, dir})
		}
	}
	return all, err
}

// Grant has a project remember a grant.
func (r *Runs) Grant(one Remembered) error {
	return r.changeGrants(one.Dir, []agent.Grant{one.Grant}, true)
}

// Revoke ends a grant. A turn that is going keeps it.
func (r *Runs) Revoke(one Remembered) error {
	return r.changeGrants(one.Dir, []agent.Grant{one.Grant}, false)
}

// remember stores the grants that came with a decision. They are the owner's, for the owner's own runs.
func (u *run) remember(request agent.Request, decision agent.Decision) {
	if given := request.Granted(decision); len(given) > 0 && u.t.job.ByOwner() {
		if err := u.changeGrants(u.project(), given, true); err != nil {
			u.Log.Error("cannot store a grant, so it lasts only for this turn", "error", err)
		}
	}
}

func (u *run) project() string { return cmp.Or(u.Access.Checkout, u.Dir) }

func (r *Runs) changeGrants(dir string, changed []agent.Grant, give bool) error {
	_, err := grants.Update(r.DB, dir, func(old json.RawMessage) (json.RawMessage, error) {
		var list []agent.Grant
		_ = json.Unmarshal(old, &list) // there is none at first
		if list = slices.DeleteFunc(list, func(g agent.Grant) bool { return slices.Contains(changed, g) }); give {
			list = append(list, changed...)
		}
		return json.Marshal(list)
	})
	return err
}
