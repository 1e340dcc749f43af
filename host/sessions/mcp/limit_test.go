package mcp

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestALongRequestIsRefusedUnderItsIDWhereverThatStands(t *testing.T) {
	params := `"params":{"id":1,"text":"` + strings.Repeat("x", maxRequest+5000) + `,\"id\":2","id":3}`
	for want, request := range map[string]string{
		`7`:     `{"jsonrpc":"2.0","id":7,"method":"tools/call",` + params + `}`,
		`"a-8"`: `{"method":"tools/call",` + params + `,"id": "a-8","jsonrpc":"2.0"}` + "\r",
		`null`:  `{"method":"notifications/progress",` + params + `}`,
	} {
		var out strings.Builder
		passed, err := io.ReadAll(&requests{in: bufio.NewReader(strings.NewReader("before\n" + request + "\nafter")), out: &out})
		if err != nil || string(passed) != "before\nafter" || !gjson.Valid(out.String()) || gjson.Get(out.String(), "id").Raw != want {
			t.Errorf("%s: passed on %.50q (%v) and answered %s", want, passed, err, &out)
		}
	}
}
