"""A graph as LightRAG and GraphRAG would extract it from a novel. A model wrote and labelled it."""

import networkx as nx
import pandas as pd

NODES = """\
ELIZABETH BENNET|person|Elizabeth Bennet is the witty second daughter.|Elizabeth refuses two offers.
ELIZABETH|person|Elizabeth is a young woman who walks three miles to nurse her sister.
JANE BENNET|person|Jane Bennet is the eldest daughter, gentle and admired.
LYDIA BENNET|person|Lydia Bennet is the youngest daughter, who runs off with an officer.
MARY BENNET|person|Mary Bennet is a bookish daughter who plays at parties.
MR. BENNET|person|Mr. Bennet is the father of five daughters, who keeps to his library.
MRS. BENNET|person|Mrs. Bennet is the mother of five daughters, who wants them married.
BENNET FAMILY|organization|The Bennet family lives on an entailed estate.
FITZWILLIAM DARCY|person|Fitzwilliam Darcy is a proud and rich gentleman.|Darcy writes a letter.
DARCY|person|Darcy is a rich gentleman who declines to dance.
GEORGIANA DARCY|person|Georgiana Darcy is a shy girl who loves music.
DARCY'S LETTER|event|Darcy's letter explains his conduct and changes her mind.
DARCY'S AUNT|person|A great lady who expects him to marry her daughter.
CHARLES BINGLEY|person|Charles Bingley is an amiable young man who rents a house.
MR. CHARLES BINGLEY|person|Mr. Bingley is a new neighbour with a good fortune.
CAROLINE BINGLEY|person|Caroline Bingley is a haughty sister who mocks the country.
GEORGE WICKHAM|person|George Wickham is a charming officer with debts.
WICKHAM|person|Wickham is an officer who tells of a lost living.
MR. COLLINS|person|Mr. Collins is a pompous clergyman and the heir.
MRS. COLLINS|person|Mrs. Collins is the clergyman's sensible wife.
LONGBOURN|geo|Longbourn is the home of the family.
NETHERFIELD|geo|Netherfield is a large house that is let at last.
NETHERFIELD BALL|event|The Netherfield ball is a dance given in November.
PEMBERLEY|geo|Pemberley is a great estate in the north.
THE HOUSEKEEPER|person|The housekeeper praises her master to some visitors.
HOUSEKEEPER|person|An elderly servant who shows the rooms.
MILITIA|organization|The militia is quartered in the town for the winter.
THE MILITIA|event|The militia leaves for the coast in May.
OFFICER|person|An officer is seen walking in the town.
OFFICERS|organization|The officers dine with the families nearby.
MERYTON|geo|Meryton is the nearest town.
MERYTON ASSEMBLY|event|The Meryton assembly is a public dance.
THE PARSONAGE|geo|The parsonage stands beside the park.
PARSONAGE|geo|A small house with a garden.
THE ENTAIL|concept|The entail leaves the estate to a cousin.
LONDON|geo|London is where the couple hides.
"""
EDGES = """\
ELIZABETH BENNET|JANE BENNET|Elizabeth confides in Jane.|Jane is Elizabeth's sister.
ELIZABETH BENNET|MR. BENNET|Elizabeth is her father's favourite.
ELIZABETH BENNET|FITZWILLIAM DARCY|Darcy proposes to Elizabeth.
ELIZABETH BENNET|DARCY'S LETTER|Elizabeth reads the letter twice.
ELIZABETH BENNET|PEMBERLEY|Elizabeth visits Pemberley.
ELIZABETH BENNET|MR. COLLINS|Mr. Collins proposes to Elizabeth.
ELIZABETH BENNET|DARCY'S AUNT|The aunt warns Elizabeth off.
ELIZABETH|JANE BENNET|Elizabeth nurses Jane.
ELIZABETH|DARCY|Darcy slights Elizabeth.
ELIZABETH|WICKHAM|Wickham tells Elizabeth his story.
JANE BENNET|CHARLES BINGLEY|Jane loves Bingley.
JANE BENNET|MRS. BENNET|Mrs. Bennet sends Jane out in the rain.
JANE BENNET|BENNET FAMILY|Jane is one of the family.
MARY BENNET|BENNET FAMILY|Mary is one of the family.
LYDIA BENNET|BENNET FAMILY|Lydia is one of the family.
LYDIA BENNET|GEORGE WICKHAM|Lydia elopes with Wickham.
LYDIA BENNET|OFFICERS|Lydia flirts with the officers.
MR. BENNET|MRS. BENNET|They have been married for many years.
MR. BENNET|LONGBOURN|Mr. Bennet owns Longbourn.
MRS. BENNET|LONGBOURN|Mrs. Bennet lives at Longbourn.
FITZWILLIAM DARCY|PEMBERLEY|Darcy owns Pemberley.
FITZWILLIAM DARCY|GEORGIANA DARCY|Darcy is Georgiana's guardian.
FITZWILLIAM DARCY|CHARLES BINGLEY|Darcy advises Bingley.
FITZWILLIAM DARCY|DARCY'S LETTER|Darcy writes the letter.
DARCY|MERYTON ASSEMBLY|Darcy attends the assembly.
DARCY|CHARLES BINGLEY|They are friends.
CHARLES BINGLEY|CAROLINE BINGLEY|Caroline keeps house for her brother.
CHARLES BINGLEY|NETHERFIELD BALL|Bingley gives the ball.
MR. CHARLES BINGLEY|NETHERFIELD|Mr. Bingley rents Netherfield.
GEORGE WICKHAM|MILITIA|Wickham joins the militia.
GEORGE WICKHAM|LONDON|Wickham hides in London.
THE MILITIA|MERYTON|The militia leaves Meryton.
MERYTON|MERYTON ASSEMBLY|The assembly is held in Meryton.
MR. COLLINS|MRS. COLLINS|They marry in January.
MR. COLLINS|THE PARSONAGE|Mr. Collins lives at the parsonage.
MR. COLLINS|THE ENTAIL|Mr. Collins gains by the entail.
THE HOUSEKEEPER|PEMBERLEY|The housekeeper runs Pemberley.
"""
ALIASES = [
    ("ELIZABETH BENNET", "ELIZABETH"),
    ("FITZWILLIAM DARCY", "DARCY"),
    ("CHARLES BINGLEY", "MR. CHARLES BINGLEY"),
    ("GEORGE WICKHAM", "WICKHAM"),
    ("THE HOUSEKEEPER", "HOUSEKEEPER"),
    ("MILITIA", "THE MILITIA"),
    ("OFFICERS", "OFFICER"),
    ("THE PARSONAGE", "PARSONAGE"),
]


def _rows(text):
    return [(n, *line.split("|")) for n, line in enumerate(text.splitlines())]


def write_lightrag(path):
    """Write GraphML with quoted names and texts, and ``<SEP>`` between mentions."""

    def common(n, said):
        return {
            "description": "<SEP>".join(f'"{text}"' for text in said),
            "source_id": "<SEP>".join(f"chunk-{n + k}" for k in range(len(said))),
            "file_path": "novel.txt",
            "created_at": 1750000000 + n,
        }

    graph = nx.Graph()
    for n, name, kind, *said in _rows(NODES):
        own = {"entity_id": f'"{name}"', "entity_type": f'"{kind.upper()}"'}
        graph.add_node(f'"{name}"', **own, **common(n, said))
    for n, head, tail, *said in _rows(EDGES):
        own = {"weight": 9.0 * len(said), "keywords": '"family, society"'}
        graph.add_edge(f'"{head}"', f'"{tail}"', **own, **common(n, said))
    nx.write_graphml(graph, path)
    return path


def graphrag_frames():
    """Return GraphRAG's tables of entities and of relationships."""

    def common(n, said):
        units = [f"unit{n + k}" for k in range(len(said))]
        own = {"id": f"{n:08x}-aaaa-bbbb-cccc-{len(said[0]):012x}", "human_readable_id": n}
        return own | {"description": " ".join(said), "text_unit_ids": units}

    entities = pd.DataFrame(
        {"title": name, "type": kind.upper(), **common(n, said), "frequency": n, "degree": n % 5}
        for n, name, kind, *said in _rows(NODES)
    )
    relationships = pd.DataFrame(
        {"source": a, "target": b, **common(n, said), "weight": 9.0, "combined_degree": n % 7}
        for n, a, b, *said in _rows(EDGES)
    )
    first = ["id", "human_readable_id"]
    return [f[first + [c for c in f if c not in first]] for f in (entities, relationships)]
