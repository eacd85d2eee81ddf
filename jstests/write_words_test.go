package jstests

import "testing"

func TestLabelsThatChangeSomething(t *testing.T) {
	vm := loadModule(t, "lib/write-words.js")
	for want, labels := range map[string][]string{
		"destroys": {"Delete", "Konto LÖSCHEN", "Удалить письмо", "删除", "삭제하기", "Cancel my subscription", "removeItem", "Usuń"},
		"commits":  {"Send ➤", "Place your order", "Jetzt kaufen", "Exécuter", "送信する", "إرسال", "fa fa-trash", "Gönder"},
		"edits":    {"Save changes", "Añadir", "保存"},
		"":         {"", "Next", "Cancel", "Sender", "Running", "Deleted items", "Payments", "設定"},
	} {
		for _, label := range labels {
			var got string
			if err := vm.call(t, &got, "levelOfLabel", label); err != nil || got != want {
				t.Errorf("%q gave %q (%v), want %q", label, got, err, want)
			}
		}
	}
}

func TestLinksThatActByGet(t *testing.T) {
	vm := loadModule(t, "lib/write-words.js")
	for want, links := range map[bool][][2]string{
		true: {
			{"Delete", "/x"}, {"Beitrag löschen", "/x"}, {"削除", "/x"}, {"Buy now", "/x?item=3"}, {"Cancel order", "/x"},
			{"", "/items/3/delete"}, {"", "/deleteItem.php"}, {"", "/cart?action=buy&id=1"}, {"", "/?remove=4"}, {"", "/orders/7/cancel"},
		},
		false: {
			{"How to delete a branch", "/x"}, {"Order 1042", "/x?id=1042"}, {"Trash", "/trash"}, {"Send feedback", "/feedback"},
			{"Payment history", "/x?y=1"}, {"Add a key", "/keys/new"}, {"アカウントを削除する方法について詳しく知る", "/x"},
			{"", "/docs/api/delete"}, {"", "/pkg/delete.go"}, {"", "/?q=delete"}, {"", "/run/7"}, {"", "/news/why-they-remove-trees"},
		},
	} {
		for _, link := range links {
			var got bool
			if err := vm.call(t, &got, "linkActs", link[0], "https://shop.test"+link[1]); err != nil || got != want {
				t.Errorf("%q gave %v (%v), want %v", link, got, err, want)
			}
		}
	}
}
