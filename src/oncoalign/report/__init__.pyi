from ._page import Page as Page
from ._page import show as show
from ._page import write as write
