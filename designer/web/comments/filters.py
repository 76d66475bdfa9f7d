from django import template

from designer.web.comments.markup import as_html

register = template.Library()
register.filter("markdown", as_html)
