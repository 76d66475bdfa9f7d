from django.urls import path

from designer.web.advice import actions, questions, views

urlpatterns = [
    path("advice/", views.advice_tab, name="advice"),
    path("advice/comparison/", views.comparison, name="comparison"),
    path("advice/status/", views.status, name="status"),
    path("advice/element/", views.element_advice, name="element-advice"),
    path("advice/questions/", questions.page, name="questions"),
    path("answer/", questions.answer, name="answer"),
    path("advice/flips/", views.flips, name="flips"),
    path("pin/", actions.pin, name="pin"),
    path("unpin/", actions.unpin, name="unpin"),
    path("unlock/", actions.unlock, name="unlock"),
    path("key/", actions.use_key, name="use-key"),
    path("secondary-indexes/", actions.use_secondary_indexes, name="use-secondary-indexes"),
    path("attribute-array/", actions.make_attribute_array, name="attribute-array"),
]
