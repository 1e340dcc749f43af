package diff

import (
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"bridge/host/sys/fault"
	"bridge/tests/must"
	"bridge/tests/tools"
)

var words = Words{Title: "<b>title", Binary: "BINARY", Secret: "SECRET", TooLarge: "TOO LARGE"}

func sh(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// change commits what two scripts leave, one after the other.
func change(t *testing.T, before, after string) Range {
	if runtime.GOOS == "windows" {
		t.Skip("the fixtures are shell scripts")
	}
	tools.Need(t, "git")
	t.Parallel()
	dir, commit := t.TempDir(), "\ngit add -Af; git -c user.name=A -c user.email=a@localhost commit -q --allow-empty -m x\n"
	sh(t, dir, "git init -q\n"+before+commit+after+commit)
	return Range{Dir: dir, From: "HEAD~", To: "HEAD"}
}

func TestEveryKindOfChangeIsShownUnderItsOwnName(t *testing.T) {
	r := change(t, `seq 30 >old; echo a >link; echo a >run; echo a >was-file; echo KEY=1 >.env; printf 'a\r\nb\r\n' >dos; printf 'a\n' >ends`,
		`mv old new; ln -sf new link; chmod +x run; rm was-file; mkdir was-file; echo inner >was-file/x; echo KEY=2 >.env
		printf 'a\r\nc\r\n' >dos; printf 'a\r\n' >ends; printf '\0\1' >logo; printf 'diff --git a/x b/x\n\342\200\256\n' >'*'`)
	want := map[string]string{
		"*": "+diff --git a/x b/x\n+\\u202e", ".env": "", "dos": " a\n-b\n+c", "ends": "-a\n+a\\r", "link": "new file mode 120000",
		"logo": "", "new": "", "run": "new mode 100755", "was-file": "-a", "was-file/x": "+inner",
	}
	listing := must.Get(r.List(t.Context(), 0, 100))
	if listing.Total != len(want) {
		t.Fatalf("%+v", listing)
	}
	for _, listed := range listing.Files {
		one := must.Get(r.Read(t.Context(), listed.Number))
		if text := one[0].Text(); len(one) != 1 || !strings.Contains(text, want[listed.Path]) || (text == "") != (want[listed.Path] == "") {
			t.Errorf("%s is shown as %q", listed.Path, text)
		}
		if listed.Binary != (listed.Path == "logo") || listed.Secret != (listed.Path == ".env") || (listed.OldPath == "old") != (listed.Path == "new") {
			t.Errorf("%+v", listed)
		}
	}
	if page := Page(must.Get(r.Read(t.Context(), 0)), words); strings.Contains(page, "KEY") ||
		!regexp.MustCompile(`(?s)SECRET.*BINARY.*old → new`).MatchString(page) {
		t.Error(page)
	}
	if _, err := r.Read(t.Context(), 11); fault.Code(err) != CodeNoFile {
		t.Error(err)
	}
}

func TestAPatchAppliesWithoutItsSecretFiles(t *testing.T) {
	r := change(t, "echo a >a; echo KEY=1 >.env", "echo b >a; echo KEY=2 >.env")
	var patch string
	for _, f := range must.Get(r.Read(t.Context(), 0)) {
		patch += f.Patch
	}
	must.Do(os.WriteFile(filepath.Join(r.Dir, "patch"), []byte(patch), 0o600))
	sh(t, r.Dir, "git checkout -q HEAD~; git apply patch; grep b a; grep KEY=1 .env")
}

func TestCodeOnAPageIsColouredAndStaysText(t *testing.T) {
	const code = `const a = "</p><script>alert(1)</script>"; /* <img src=x> &amp; */`
	r := change(t, "", "echo '"+code+"' >'<svg onload=x>.js'")
	page := Page(must.Get(r.Read(t.Context(), 0)), words)
	for _, tag := range regexp.MustCompile(`<(\w+)`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(" meta title style h1 h2 details summary span ins del div p i ", " "+tag[1]+" ") {
			t.Errorf("the page has the element %s", tag[1])
		}
	}
	text := html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, ""))
	if !strings.Contains(text, code) || !strings.Contains(page, "<i class=k>const</i>") {
		t.Error(page)
	}
}

func TestAPageHoldsFiftyThousandLinesAndNamesWhatIsBeyondItsRoom(t *testing.T) {
	r := change(t, "", "seq 50000 >a; seq 100000 >b; echo last >c")
	page := Page(must.Get(r.Read(t.Context(), 0)), words)
	if strings.Count(page, "<p ") != 50001 || strings.Count(page, words.TooLarge) != 1 || !strings.Contains(page, ">last<") {
		t.Errorf("the page has %d lines", strings.Count(page, "<p "))
	}
}

func TestSettingsAreOnlyNamedIfTheirLinesHoldAToken(t *testing.T) {
	r := change(t, `echo '{"API_KEY":"HUSH-HUSH"}' >.mcp.json`, `echo '{"API_KEY":"${KEY}"}' >.mcp.json; echo '{"command":"open"}' >mcp.json`)
	all := must.Get(r.Read(t.Context(), 0))
	if shown := Page(all, words) + all[0].Patch; strings.Contains(shown, "HUSH") || !all[0].Secret || !strings.Contains(all[1].Text(), "open") {
		t.Errorf("%+v", all)
	}
}
