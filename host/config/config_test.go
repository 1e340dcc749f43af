package config

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"bridge/tests/must"
)

const (
	secret = "AAFakeSecretForTests_0123456789-abc"
	token  = "123456789:" + secret
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// home makes a home with this .env, and clears the settings that the environment may hold.
func home(t *testing.T, env string) Paths {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "TELEGRAM_") || strings.HasPrefix(name, "BRIDGE_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("BRIDGE_HOME", t.TempDir())
	p := must.Get(Locate())
	if env != "" {
		check(t, os.WriteFile(p.Env, []byte(env), 0o644))
	}
	return p
}

func utf16(order unicode.Endianness, text string) string {
	return must.Get(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text))
}

func checkPrivate(t *testing.T, path string) {
	t.Helper()
	if mode := must.Get(os.Stat(path)).Mode(); runtime.GOOS != "windows" && mode.Perm()&0o077 != 0 {
		t.Errorf("%s has mode %s", path, mode)
	}
}

func TestDefaults(t *testing.T) {
	p := home(t, "")
	c := must.Get(Load())
	if c.Token != "" || c.BotID() != 0 || c.APIURL != HostedAPI || c.NotesDir != filepath.Join(p.Home, "notes") || c.Claude != "claude" {
		t.Errorf("%+v", c)
	}
	if entries := must.Get(os.ReadDir(p.Home)); len(entries) > 0 {
		t.Errorf("loading wrote %v", entries)
	}
	t.Setenv("BRIDGE_HOME", "")
	if got := must.Get(Locate()).Home; got != filepath.Join(must.Get(os.UserHomeDir()), ".bridge") {
		t.Errorf("home is %s", got)
	}
}

func TestSettings(t *testing.T) {
	p := home(t, "TELEGRAM_BOT_TOKEN="+token+"\nTELEGRAM_CHAT_ID=1001\nTELEGRAM_ALLOWED_CHAT_IDS=7, -100,7,\n"+
		"TELEGRAM_API_URL=http://127.0.0.1:8081/\nBRIDGE_NOTES_DIR=~/My Vault\nBRIDGE_CLAUDE=tools/claude\n"+
		"BRIDGE_PROJECT_ROOTS=$HOME/src"+string(os.PathListSeparator)+"code\n")
	c, user := must.Get(Load()), must.Get(os.UserHomeDir())
	if c.BotID() != 123456789 || c.OwnerID != 1001 || !slices.Equal(c.Allowed, []int64{7, -100}) || c.APIURL != "http://127.0.0.1:8081" ||
		c.NotesDir != filepath.Join(user, "My Vault") || c.Claude != filepath.Join(p.Home, "tools", "claude") ||
		!slices.Equal(c.ProjectRoots, []string{filepath.Join(user, "src"), filepath.Join(p.Home, "code")}) {
		t.Errorf("%+v", c)
	}
	t.Setenv("TELEGRAM_CHAT_ID", "-100")
	if c := must.Get(Load()); c.OwnerID != 0 {
		t.Errorf("a group is owned by %d", c.OwnerID)
	}
	t.Setenv("BRIDGE_OWNER_ID", "5")
	if c := must.Get(Load()); c.OwnerID != 5 || c.ChatID != -100 {
		t.Errorf("owner %d in chat %d", c.OwnerID, c.ChatID)
	}
}

func TestTheEnvironmentWinsUnlessEmpty(t *testing.T) {
	home(t, "BRIDGE_A=file\nBRIDGE_B=file\nBRIDGE_C=same")
	t.Setenv("BRIDGE_A", "env\r")
	t.Setenv("BRIDGE_B", "")
	t.Setenv("BRIDGE_C", "same")
	c := must.Get(Load())
	for key, want := range map[string][2]string{
		"BRIDGE_A": {"env", "environment"}, "BRIDGE_B": {"file", ".env"}, "BRIDGE_C": {"same", "environment"}, "BRIDGE_D": {},
	} {
		if got := [2]string{c.Get(key), c.Source(key)}; got != want || c.Shadowed(key) != (key == "BRIDGE_A") {
			t.Errorf("%s is %q, shadowed: %t", key, got, c.Shadowed(key))
		}
	}
}

func TestEnvAsPeopleSaveIt(t *testing.T) {
	for env, want := range map[string]string{
		"# note\r\n\r\nK=é\r\n":                "é",
		"A=1\rK=v\r":                           "v",
		"\ufeffK=v":                            "v",
		"# caf\xe9\nK=v":                       "v",
		utf16(unicode.LittleEndian, "K=é\r\n"): "é",
		utf16(unicode.BigEndian, "A=1\nK=v"):   "v",
		"  export K = v w \u00a0\u200b":        "v w",
		"$env:K = \"v\"":                       "v",
		"K=v # one # two":                      "v",
		"K= # none":                            "",
		"K=#a#b":                               "#a#b",
		`K="a # b" # it's "c"`:                 "a # b",
		`K="it's $5"`:                          "it's $5",
		"A=1\nK=$A${A}$(A)":                    "$A${A}$(A)",
		`K=C:\new\$Recycle.Bin\`:               `C:\new\$Recycle.Bin\`,
		`K='C:\new folder\'`:                   `C:\new folder\`,
		"K=“a # b” # c":                        "a # b",
		"K=‘v’":                                "v",
		"K=O'Neil=1":                           "O'Neil=1",
		"K=old\nK=new\n#K=off":                 "new",
		"K=''":                                 "",
	} {
		home(t, env)
		if c, err := Load(); err != nil {
			t.Errorf("%q: %v", env, err)
		} else if got := c.Get("K"); got != want {
			t.Errorf("%q gave %q", env, got)
		}
	}
}

func TestErrorsNameTheCauseAndQuoteNothing(t *testing.T) {
	for env, want := range map[string]string{
		`BRIDGE_NOTES_DIR="C:\private\notes"`:    "line 2: BRIDGE_NOTES_DIR has a backslash inside double quotes",
		`K="private`:                             "line 2: K has a quote that is not closed",
		`K="private" more`:                       "line 2: K has a quote",
		`K="private" "more"`:                     "line 2: K has a quote",
		"K=“private":                             "line 2: K has a quote",
		"K=private\xe9":                          "K has characters that are not UTF-8",
		token:                                    "line 2: expected KEY=value",
		"K\x00=\x00private":                      "mixes encodings",
		strings.Repeat("# private\n", 200000):    "over 1 MB",
		"TELEGRAM_BOT_TOKEN=bot" + token:         "TELEGRAM_BOT_TOKEN in",
		"TELEGRAM_CHAT_ID=@private":              "TELEGRAM_CHAT_ID in",
		"BRIDGE_OWNER_ID=-5":                     "BRIDGE_OWNER_ID in",
		"TELEGRAM_ALLOWED_CHAT_IDS=1,private":    "item 2",
		"TELEGRAM_API_URL=private.example.com":   "http://",
		"TELEGRAM_API_URL=http://private:%/":     "http://",
		"BRIDGE_NOTES_DIR=%OneDrive%/private":    "variables are not expanded",
		"BRIDGE_PROJECT_ROOTS=${WORK}/private/x": "variables are not expanded",
	} {
		p := home(t, "TELEGRAM_BOT_TOKEN="+token+"\n"+env+"\nLATER=private\n")
		_, err := Load()
		if !errors.Is(err, ErrInvalid) {
			t.Errorf("%.40q: %v", env, err)
			continue
		}
		if text := strings.ReplaceAll(err.Error(), p.Home, ""); !strings.Contains(text, want) || strings.Contains(text, "private") || strings.Contains(text, secret) {
			t.Errorf("%.40q: %v", env, err)
		}
	}
}

func TestCreateIsPrivateAndAdoptsNotepadsFile(t *testing.T) {
	p := home(t, "")
	check(t, os.WriteFile(p.Env+".txt", []byte("K=v"), 0o644))
	if got := must.Get(Load()).Get("K"); got != "v" {
		t.Errorf("K is %q", got)
	}
	check(t, p.Create())
	for _, path := range []string{p.Home, p.Env, p.Lua, p.Workspace, p.State, p.Logs, p.Media} {
		checkPrivate(t, path)
	}
	if _, err := os.Stat(p.Env + ".txt"); err == nil {
		t.Error(".env.txt is still there")
	}
}

func TestSaveKeepsOtherLines(t *testing.T) {
	p := home(t, utf16(unicode.LittleEndian, "# mine é\r\nexport A = \"C:\\old\" # why\r\nB=1\r\nnonsense\r\nA=again\r\nC = 'kept'"))
	check(t, p.Save(map[string]string{"A": "new", "B": "", "D": `C:\a b`}))
	want := "# mine é\r\nexport A=new # why\r\nnonsense\r\nC = 'kept'\r\nD='C:\\a b'\r\n"
	if got := string(must.Get(os.ReadFile(p.Env))); got != want {
		t.Errorf("saved %q", got)
	}
	checkPrivate(t, p.Env)
}

func TestSavedValuesReadBack(t *testing.T) {
	home(t, "")
	t.Setenv("BRIDGE_HOME", filepath.Join(t.TempDir(), "new"))
	p := must.Get(Locate())
	for _, value := range []string{token, "a # b", "$A", `C:\O'Neil\`, `"quoted"`, "'quoted'", " padded ", "“x”", "#"} {
		check(t, p.Save(map[string]string{"K": value}))
		if got := must.Get(Load()).Get("K"); got != value {
			t.Errorf("%q read back as %q", value, got)
		}
	}
	for _, values := range []map[string]string{{"K": "a\nB=c"}, {"K=1\nB": "c"}, {"": ""}} {
		if err := p.Save(values); !errors.Is(err, ErrInvalid) || must.Get(Load()).Get("K") != "#" {
			t.Errorf("%q: %v", values, err)
		}
	}
}
