package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"bridge/tests/tools"
)

// shopFiles is a small project in three languages. Its Node test fails until the minus in cart.js is a plus.
var shopFiles = map[string]string{
	"package.json": `{"name":"shop","version":"1.0.0","scripts":{"test":"node cart.test.js"}}`,
	"cart.js":      "exports.total = (a, b) => a - b\n",
	"cart.test.js": "require('assert').strictEqual(require('./cart').total(2, 3), 5)\nconsole.log('node passes')\n",
	"go.mod":       "module shop\n\ngo 1.22\n",
	"tax_test.go":  "package shop\n\nimport \"testing\"\n\nfunc TestTax(t *testing.T) { t.TempDir() }\n",
	"test_tax.py":  "import unittest\n\nclass Tax(unittest.TestCase):\n    def test_tax(self):\n        self.assertEqual(2 * 2, 4)\n",
	".gitignore":   "node_modules\n.env\n",
}

// WithShop gives the owner the repository "shop" and the toolchains for it, and returns its folder.
func (w *World) WithShop() string {
	shop, path := filepath.Join(filepath.Dir(w.Home), "my projects", "shop"), ""
	for _, name := range []string{"go", "npm"} {
		path += filepath.Dir(tools.Need(w.T, name)) + ":"
	}
	w.Setenv("BRIDGE_PROJECT_ROOTS", filepath.Dir(shop)).Setenv("GIT_CONFIG_NOSYSTEM", "1").Setenv("PATH", path+"/usr/bin:/bin")
	w.Setenv("npm_config_update_notifier", "false")
	for name, content := range shopFiles {
		w.WriteAt(filepath.Join(shop, name), content)
	}
	w.GitIn(shop, "init", "--quiet", "--initial-branch=main")
	w.GitIn(shop, "add", ".")
	w.GitIn(shop, "commit", "--quiet", "--message=Add the cart")
	return shop
}

// WriteAt writes a file anywhere, and returns its path.
func (w *World) WriteAt(path, content string) string {
	w.T.Helper()
	w.Must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.Must(os.WriteFile(path, []byte(content), 0o700))
	return path
}

// GitIn runs git with an identity of its own. The bridge has none.
func (w *World) GitIn(dir string, args ...string) string {
	w.T.Helper()
	cmd := exec.Command(tools.Need(w.T, "git"), append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, w.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.T.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}
