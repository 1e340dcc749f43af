package claude

import "testing"

func TestBridgeCall(t *testing.T) {
	for command, want := range map[string]string{
		"bridge poll":                                 "poll",
		" bridge poll --json 2>&1\n":                  "poll",
		"bridge media 'https://a.test/?q=1&r=$x'":     "media",
		`bridge note --title="Zoë's \"tea\"; \$5" 日本`: "note",
		"bridge note 'two\nlines' 'it'\\''s'":         "note",
		`bridge send "C:\My files\a.txt"`:             "send",
		"bridge note <<'E'\n$(x) `y`\nE \nE":          "note",
		"bridge note <<\"EOF\"\nEOF\n":                "note",

		"bridge":                         "",
		"bridge poll2":                   "",
		"./bridge poll":                  "",
		"A=1 bridge poll":                "",
		"bridge poll; ls":                "",
		"bridge poll && ls":              "",
		"bridge poll & ls":               "",
		"bridge poll | sh":               "",
		"bridge poll\nls":                "",
		"bridge poll > x":                "",
		"bridge poll 2>&1x":              "",
		"bridge note < x":                "",
		"bridge note $HOME":              "",
		"bridge note ~/x":                "",
		"bridge note *":                  "",
		"bridge note $(ls)":              "",
		"bridge note \"`ls`\"":           "",
		`bridge note "$(ls)"`:            "",
		`bridge note "\\$(ls)"`:          "",
		`bridge note $'\''; ls #'`:       "",
		`bridge note \'; ls; \'`:         "",
		"bridge note # '\nls\n'":         "",
		"bridge note =ls":                "",
		"bridge note 'open":              "",
		"bridge note <<E\n$(ls)\nE":      "",
		"bridge note <<'E'\nx\nE\nls":    "",
		"bridge note <<'E'\nE\nls\nE":    "",
		"bridge note <<'E'\nE\r\nls\nE":  "",
		"bridge note <<'E'; ls\nx\nE":    "",
		"bridge note <<'E'\nno last one": "",
	} {
		if got := bridgeCall(command); got != want {
			t.Errorf("%q gave %q, want %q", command, got, want)
		}
	}
}
