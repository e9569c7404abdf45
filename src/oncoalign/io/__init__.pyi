from ._gene_sets import read_gene_sets as read_gene_sets
from ._matrix import read_matrix as read_matrix
from ._write import write as write
from ._write import write_table as write_table
