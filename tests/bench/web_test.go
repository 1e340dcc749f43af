package bench

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"bridge/tests/harness"
)

// askAsPage times one of the dashboard's requests.
func askAsPage(w *harness.World, path string) timer {
	address, err := url.Parse(strings.Fields(w.CLI("dashboard").Stdout)[0])
	w.Must(err)
	return func() time.Duration {
		began := time.Now()
		response, err := http.Get(address.JoinPath(path).String())
		w.Must(err)
		_, err = io.Copy(io.Discard, response.Body)
		w.Must(errors.Join(err, response.Body.Close()))
		if response.StatusCode != http.StatusOK {
			w.T.Fatalf("%s gives %s", path, response.Status)
		}
		return time.Since(began)
	}
}

// BenchmarkDashboard times a new home, and one with a year of use, 10,000 timers and 200 sessions.
func BenchmarkDashboard(b *testing.B) {
	fresh, used := harness.New(b).Start(), harness.New(b).Lua(timersScript+keepAll)
	withYear(used, 0)
	setTenThousandReminders(used.Start())
	addListeners(b, used, 200)
	for _, page := range [][2]string{{"page", ""}, {"state", "state.json"}, {"usage", "usage.json"}} {
		b.Run(page[0], func(b *testing.B) { scale(b, 21, askAsPage(fresh, page[1]), askAsPage(used, page[1])) })
	}
}
