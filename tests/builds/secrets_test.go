package builds_test

import (
	"strings"
	"testing"

	"bridge/tests/fakemodel"
)

func TestCopiesOfSecretFilesAndToolsCredentialsAreClosed(t *testing.T) {
	w := newWorld(t)
	open := strings.Fields(`.env.tpl .env.tmpl .env.schema .envrc.example app.env.ts vite.env.d.ts secrets.go id_ed25519.pub
		app.key.py terraform.tfvars.example .docker/Dockerfile config.json ansible/hosts.yml kubeconfig.go`)
	closed := strings.Fields(`prod.env~ prod.env.orig app.env.prod .envrc.local .dev.vars.production server.key.bak key.pem.old
		id_ed25519.gh github_ed25519_sk secrets.yaml secrets.yml secrets.json a/secrets.toml terraform.tfvars
		.docker/config.json .config/gh/hosts.yml kubeconfig credentials.toml .my.cnf .npmrc.bak`)
	calls := w.plant(append(open, closed...))
	w.commitAll()
	w.Model.Script(calls, fakemodel.Text("Looked."))
	w.start().TG.Send("@shop look")
	w.TG.WaitMessage("Looked.")
	w.wantReach(closed, open)
}
