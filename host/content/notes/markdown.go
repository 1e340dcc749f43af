package notes

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// document is a note split into front matter and body. The front matter stays a YAML tree, so
// that what the owner added to it survives.
type document struct {
	front *yaml.Node
	body  string
}

func newDocument(n Note, body string) document {
	d := document{front: &yaml.Node{Kind: yaml.MappingNode}, body: body}
	*d.field("time") = yaml.Node{Kind: yaml.ScalarNode, Value: n.Time.Format(time.RFC3339)}
	d.setText("source", n.Source)
	d.setText("title", n.Title)
	d.addTags(n.Tags)
	return d
}

// parseDocument treats front matter that it cannot read as part of the body, where it is kept.
func parseDocument(text string) document {
	if rest, ok := strings.CutPrefix(strings.ReplaceAll(text, "\r\n", "\n"), "---\n"); ok {
		front, body, closed := strings.Cut(rest, "\n---\n")
		var tree yaml.Node
		if closed && yaml.Unmarshal([]byte(front+"\n"), &tree) == nil && len(tree.Content) == 1 &&
			tree.Content[0].Kind == yaml.MappingNode && tree.HeadComment+tree.FootComment == "" {
			return document{front: tree.Content[0], body: strings.TrimLeft(body, "\n")}
		}
	}
	return document{front: &yaml.Node{Kind: yaml.MappingNode}, body: text}
}

func (d document) render() (string, error) {
	front, err := yaml.Marshal(d.front)
	return "---\n" + string(front) + "---\n\n" + d.body, err
}

// field returns the value of a key, adding the key if need be.
func (d document) field(key string) *yaml.Node {
	for i := 0; i+1 < len(d.front.Content); i += 2 {
		if d.front.Content[i].Value == key {
			return d.front.Content[i+1]
		}
	}
	value := &yaml.Node{Kind: yaml.ScalarNode}
	d.front.Content = append(d.front.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
	return value
}

// quoted is text to every YAML reader, whatever it holds.
func quoted(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: strings.ToValidUTF8(text, "\ufffd")}
}

func (d document) setText(key, text string) {
	if text != "" {
		*d.field(key) = *quoted(text)
	}
}

func (d document) addTags(tags []string) {
	for _, tag := range tags {
		if tag = tagName(tag); tag == "" {
			continue
		}
		list := d.field("tags")
		if list.Kind != yaml.SequenceNode {
			single := *list
			*list = yaml.Node{Kind: yaml.SequenceNode}
			if single.Value != "" || single.Kind != yaml.ScalarNode {
				list.Content = []*yaml.Node{&single}
			}
		}
		if !slices.ContainsFunc(list.Content, func(n *yaml.Node) bool { return strings.EqualFold(n.Value, tag) }) {
			list.Content = append(list.Content, quoted(tag))
		}
	}
}

// tagName keeps the characters that Obsidian allows in a tag.
func tagName(tag string) string {
	return strings.Join(strings.FieldsFunc(tag, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && r != '_' && r != '/'
	}), "-")
}

// paragraphs joins the parts that are not blank, and ends the last line.
func paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if strings.TrimSpace(part) != "" {
			kept = append(kept, strings.TrimRight(part, "\n")+"\n")
		}
	}
	return strings.Join(kept, "\n")
}
