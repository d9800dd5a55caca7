# Synthetic abstracts with model-labelled records, each written `material = value`. A record under
# `wrong` must get a warning, and one under `right` must not.
- property: Curie temperature
  unit: K
  passage: >-
    Layered magnets such as CrI$_3$ and Cr$_2$Ge$_2$Te$_6$ order only when very cold. Here we grow
    Fe$_3$GaTe$_2$ flakes on Al$_2$O$_3$ substrates. The Fe moments point out of the plane. The Curie
    temperature ($T_\mathrm{C}$) reaches $\sim 355$~K, and the coercivity is 0.4 T at 10 K.
  right: [Fe3GaTe2 = 355, Ga1Te2Fe3 = 355]
  wrong: [CrI3 = 355, Cr2Ge2Te6 = 355, Al2O3 = 355, Fe = 355, Fe3GaTe2 = 10, Fe3GeTe2 = 355, Fe3GaTe2 = 35.5]
- property: Curie temperature
  unit: K
  passage: >-
    We report on the manganites La1-xSrxMnO3 (LSMO), sintered at 1500 K. Replacing La by Sr raises TC
    from 235 K for x = 0.15 to 368 K for x = 0.3. The parent LaMnO3 is an antiferromagnet with a Néel
    temperature of 140 K.
  right: [La0.7Sr0.3MnO3 = 368, La0.85Sr0.15MnO3 = 235, x = 0.3 = 368, LSMO = 368]
  wrong: [La0.7Sr0.3MnO3 = 235, LaMnO3 = 140, LaMnO3 = 368, Sr = 368, La0.7Sr0.3MnO3 = 1500, La0.5Sr0.5MnO3 = 368]
- property: Curie temperature
  unit: K
  passage: >-
    Mn-doped GaAs is the model dilute magnetic semiconductor. We find that Li(Zn,Mn)As, which is
    isostructural to LiFeAs, is ferromagnetic below 52 K when the Mn concentration is 10%.
  right: ["Li(Zn,Mn)As = 52"]
  wrong: [Mn = 52, GaAs = 52, LiFeAs = 52]
- property: Curie temperature
  unit: K
  passage: >-
    The Heusler alloys Co2MnSi, Co2MnGe and Co2MnSn were made by arc melting. They are half-metallic
    ferromagnets. Their Curie temperatures are 985, 905 and 829 K, respectively, all above that of Ni
    (631 K).
  right: [Co2MnSi = 985, Co2MnSn = 829, Ni = 631, nickel = 631]
  wrong: [Co2MnSi = 829, Co2MnGe = 985, Ni = 905, Co2MnSn = 631, Co = 985]
- property: Curie temperature
  unit: K
  passage: >-
    Thin films of EuO were deposited on YAlO3 and capped with Si. Doping with 4% Gd increases the Curie
    temperature of EuO from 69 K to 125 K, an enhancement of 56 K. The films were measured at 5 K.
  right: [EuO = 69, Gd-doped EuO = 125, europium monoxide = 69]
  wrong: [Gd = 125, YAlO3 = 69, Si = 125, EuO = 56, EuO = 5]
- property: Curie temperature
  unit: K
  passage: >-
    We have studied the itinerant ferromagnet UGe2 under pressure and compare it with URhGe. In the
    latter compound, moments are small. ZrZn2 (Tc = 28.5 K) and Ni3Al (Tc = 41 K) are weak
    ferromagnets, whereas the Curie-Weiss temperature of UGe2 is 36 K.
  right: [ZrZn2 = 28.5, Ni3Al = 41]
  wrong: [ZrZn2 = 41, UGe2 = 28.5, URhGe = 41, UGe2 = 36]
- property: Curie temperature
  unit: °C
  passage: >-
    Lead-free piezoceramics are sought to replace Pb(Zr,Ti)O3. Ceramics of 0.7BiFeO3-0.3BaTiO3 were
    sintered at 1000 °C. They show d33 = 180 pC/N and a high Curie temperature of 505 °C, well above the
    120 °C of BaTiO3.
  right: [0.7BiFeO3-0.3BaTiO3 = 505, BaTiO3 = 120]
  wrong: ["Pb(Zr,Ti)O3 = 505", 0.7BiFeO3-0.3BaTiO3 = 1000, BaTiO3 = 505]
- property: Curie temperature
  unit: K
  passage: >-
    First-principles calculations show that monolayer VSe2 is a ferromagnetic metal, like MnSe2. Monte
    Carlo simulations predict a Curie temperature of about 470 K, far higher than the 45 K measured in
    CrI3. Adsorbing Li or H atoms tunes the anisotropy.
  right: [VSe2 = 470, CrI3 = 45]
  wrong: [CrI3 = 470, VSe2 = 45, Li = 470, H = 470, MnSe2 = 470]
- property: Curie temperature
  unit: K
  passage: >-
    The magnetism of Sr2FeMoO6 depends on antisite disorder between Fe and Mo. We prepared Sr2CrReO6
    by the same route. This double perovskite is a ferrimagnet with a transition at 620 K.
  right: [Sr2CrReO6 = 620]
  wrong: [Sr2FeMoO6 = 620, Mo = 620, Re = 620]
- property: yield strength
  unit: MPa
  passage: >-
    Extruded Mg-2Zn-0.5Ca and AZ31 alloys were tested at 25 °C. The yield strength, ultimate tensile
    strength and elongation of Mg-2Zn-0.5Ca are 245 MPa, 310 MPa and 18%, respectively, while AZ31
    yields at 170 MPa. Aging adds a further increase of 30 MPa.
  right: [Mg-2Zn-0.5Ca = 245, AZ31 = 170, AZ31 alloy = 170]
  wrong: [Mg-2Zn-0.5Ca = 310, AZ31 = 245, Mg-2Zn-0.5Ca = 170, Mg-4Zn-0.5Ca = 245, AZ31 = 30]
- property: yield strength
  unit: MPa
  passage: >-
    The CoCrNi alloy has a yield strength of 1.2 GPa and a tensile strength of 1.45 GPa, exceeding
    CoCrFeMnNi (410 MPa). Ti-6Al-4V, with a yield stress of 880 ± 15 MPa, lies between them.
  right: [CoCrNi = 1200, CrCoNi = 1200, Ti-6Al-4V = 880, Ti6Al4V = 880]
  wrong: [CoCrNi = 1450, CoCrFeMnNi = 1200, CoCrNi = 880, CoCrNi = 1.2, Ti-6Al-4V = 15]
- property: yield strength
  unit: MPa
  passage: >-
    Laser-melted 316L stainless steel is compared with wrought Inconel 718. The yield strength is
    590 MPa for 316L and 1030 MPa for Inconel 718.
  right: [316L stainless steel = 590, Inconel 718 = 1030]
  wrong: [316L = 1030, Inconel 718 = 590]
- property: specific capacity
  unit: mAh/g
  passage: >-
    Graphite stores only 372 mAh g−1. We coat Fe2O3 nanorods with carbon. The Fe2O3@C anode delivers
    1050 mA h g-1 at 100 mA g-1 after 200 cycles, whereas bare Fe2O3 retains 310 mAh g 1. A full cell
    with LiFePO4 works at 2.1 V.
  right: [graphite = 372, Fe2O3@C = 1050, Fe2O3/C = 1050, Fe2O3 = 310]
  wrong: [Fe2O3@C = 372, Fe2O3@C = 310, Fe2O3 = 1050, LiFePO4 = 1050, Fe2O3@C = 100, Fe2O3@C = 200, graphite = 1050]
- property: discharge capacity
  unit: mAh/g
  passage: >-
    Lithium iron phosphate (LFP) was calcined at three temperatures. LFP-600, LFP-700 and LFP-800 give
    discharge capacities of 131, 158 and 142 mAh/g at 0.1 C.
  right: [LFP-700 = 158, LFP-600 = 131, LiFePO4 = 158]
  wrong: [LFP-700 = 131, LFP-800 = 158]
- property: ionic conductivity
  unit: S/cm
  passage: >-
    The garnet Li7La3Zr2O12 (LLZO) conducts at 3.1 × 10−4 S cm−1. The argyrodite Li6PS5Cl reaches an
    ionic conductivity of 2.4 mS/cm at 298 K, with an electronic conductivity of 5×10^-9 S/cm, and is
    stable against In.
  right: [LLZO = 3.1e-4, Li7La3Zr2O12 = 0.00031, Li6PS5Cl = 2.4e-3]
  wrong: [LLZO = 2.4e-3, Li6PS5Cl = 3.1e-4, Li6PS5Cl = 5e-9, Li6PS5Cl = 2.4, Li7La3Zr2O12 = 3.1, Li = 2.4e-3]
- property: thermal conductivity
  unit: W/(m K)
  passage: >-
    Cubic boron arsenide has a thermal conductivity of 1300 W m-1 K-1 at 300 K. That is second to diamond
    (2200 W/mK) and three times that of copper, 400 W/m·K.
  right: [BAs = 1300, diamond = 2200, Cu = 400]
  wrong: [BAs = 2200, diamond = 1300, BAs = 300, Cu = 1300]
- property: refractive index
  unit: ""
  passage: >-
    Stacks of TiO2 and SiO2 were sputtered onto glass (Fig. 2). At 550 nm the refractive index is 2.35
    for TiO2 and 1.46 for SiO2, and the extinction coefficient is 0.002. Ta2O5 (n = 2.12) is an
    alternative with a band gap of 4.2 eV.
  right: [TiO2 = 2.35, silica = 1.46, Ta2O5 = 2.12]
  wrong: [TiO2 = 1.46, SiO2 = 2.12, Ta2O5 = 4.2, TiO2 = 550, TiO2 = 2, SiO2 = 0.002]
- property: ZT
  unit: ""
  passage: >-
    PbTe has long led mid-temperature thermoelectrics. In Na-doped SnSe we obtain a power factor of
    40 µW cm-1 K-2 and a peak ZT of 2.0 at 773 K. The average zT of Cu2Se is 1.1.
  right: [Na-doped SnSe = 2.0, SnSe = 2, Cu2Se = 1.1]
  wrong: [PbTe = 2.0, Na = 2.0, SnSe = 1.1, SnSe = 773, Ag-doped SnSe = 2.0]
- property: band gap
  unit: eV
  passage: >-
    Table 2. Material Eg (eV) a (Å) ZnO 3.37 3.25 GaN 3.44 3.19 AlN 6.2 3.11
  right: [ZnO = 3.37, GaN = 3.44, AlN = 6.2]
  wrong: [ZnO = 3.44, GaN = 3.19, AlN = 2]
- property: band gap
  unit: eV
  passage: >-
    We used U = 5.3 eV for NiO and excited it with 4.66 eV photons [12]. Its gap of 3.7 eV is 0.4 eV
    larger than that of Ba 1−x K x BiO 3, and the gap of MgO is larger than 7 eV.
  right: [NiO = 3.7, nickel(II) oxide = 3.7, "MgO = >7"]
  wrong: [NiO = 5.3, NiO = 4.66, NiO = 12, NiO = 0.4, MgO = 7]
- property: wear rate
  unit: mm3/Nm
  passage: The wear rate was 0.012 for TiN and 0.004 for CrN.
  right: [TiN = 0.012, CrN = 0.004]
  wrong: [TiN = 0.004, CrN = 0.04]
- property: Curie temperature
  unit: K
  passage: >-
    We study (Ga,Mn)As epilayers grown by molecular beam epitaxy. Annealing removes Mn interstitials,
    and a GaAs cap prevents this. Curie temperatures as high as 173 K are obtained in GaMnAs with 7% Mn.
  right: [Ga0.93Mn0.07As = 173, "(Ga,Mn)As = 173"]
  wrong: [GaAs = 173, Mn = 173, As = 173]
- property: Curie temperature
  unit: K
  passage: >-
    Single crystals of CeRuPO were grown from Sn flux. Unlike CeOsPO, which orders antiferromagnetically
    at T_N = 4.5 K, it undergoes a ferromagnetic transition at T_C = 15 K. The Kondo temperature is 10 K.
  right: [CeRuPO = 15]
  wrong: [CeOsPO = 15, Sn = 15, CeRuPO = 4.5, CeRuPO = 10, Ce = 15]
- property: Curie temperature
  unit: K
  passage: >-
    Superlattices of SrRuO$_{3}$ and SrTiO$_{3}$ are examined by X-ray dichroism at the Ru L edge. The
    Curie temperature of the SrRuO$_{3}$ layers falls from the bulk value of 160K to 110K as the
    SrTiO$_{3}$ spacer thickens.
  right: [SrRuO3 = 160, SrRuO3 = 110]
  wrong: [SrTiO3 = 110, SrTiO3 = 160, Ru = 160]
- property: Curie temperature
  unit: K
  passage: >-
    Yttrium iron garnet (YIG) has the lowest known damping and a Curie point near 560 K. We pair it with
    Pt and with permalloy, and detect spin pumping up to 400 K.
  right: [Y3Fe5O12 = 560, YIG = 560]
  wrong: [Pt = 560, YIG = 400, Fe = 560]
- property: Curie temperature
  unit: K
  passage: >-
    The magnetocaloric effect of Gd5Si2Ge2 made it a benchmark. We show that MnFeP0.45As0.55 rivals it,
    with an entropy change of 18 J/kg K in 5 T around its Curie temperature (308 K). For comparison, Gd
    orders at 293 K.
  right: [MnFeP0.45As0.55 = 308, Gd = 293]
  wrong: [Gd5Si2Ge2 = 308, Gd = 308, MnFeP0.45As0.55 = 293, MnFeP = 308]
- property: Curie temperature
  unit: K
  passage: >-
    In this work Co was substituted for Fe in Nd2Fe14B. The Curie temperature rises from 585 K in
    Nd2Fe14B to 995 K in Nd2Co14B. BCC iron, present as a secondary phase, has T c = 1043 K.
  right: [Nd2Fe14B = 585, Nd2Co14B = 995, Fe = 1043]
  wrong: [Nd2Fe14B = 995, Co = 995, Nd2Co14B = 1043]
- property: Curie temperature
  unit: K
  passage: >-
    Two-dimensional (2D) ferromagnets are of interest since the discovery of CrI3. Using density
    functional theory (DFT) we predict the MnB monolayer, which is metallic. Its Curie temperature is
    estimated by Monte Carlo (MC) simulation to be 345 K, and it increases to 600 K after
    functionalization with F or OH.
  right: [MnB = 345, MnB = 600]
  wrong: [CrI3 = 345, F = 600, MnB2 = 345]
- property: Curie temperature
  unit: K
  passage: >-
    We report the properties of Zn1-xCoxO films on sapphire. Magnetometry shows hysteresis at 300 K, and
    we extrapolate a Curie temperature of 790 K. No clusters of CoO or Co were seen.
  right: [Zn0.95Co0.05O = 790, Zn1-xCoxO = 790, Co-doped ZnO = 790]
  wrong: [ZnO = 790, CoO = 790, Al2O3 = 790, Zn1-xCoxO = 300]
- property: yield strength
  unit: MPa
  passage: >-
    Adding 2 vol.% TiC particles to an Al matrix refines its grains. The as-rolled Al/TiC composite
    exhibits a 0.2% proof stress of 312 MPa and a UTS of 365 MPa. The yield strength of Al is 95 MPa.
  right: [Al/TiC = 312, Al = 95]
  wrong: [Al/TiC = 365, Al/TiC = 95, Al = 312]
- property: ZT
  unit: ""
  passage: >-
    Alloying with Sb2Te3 lowers the lattice thermal conductivity of GeTe. As a result, the figure of merit
    of Ge0.9Sb0.1Te reaches ~1.85 at 725 K, 1.7 times that of pristine GeTe (ZT ≈ 1.1).
  right: [Ge0.9Sb0.1Te = 1.85, GeTe = 1.1]
  wrong: [Sb2Te3 = 1.85, GeTe = 1.85, Ge0.9Sb0.1Te = 1.1, Ge0.9Sb0.1Te = 1.7]
- property: yield strength
  unit: MPa
  passage: >-
    Annealed 316L steel has a yield strength of 290 MPa, while Inconel 718 reaches a yield strength of
    1100 MPa. The yield strength of AISI 4340 is 860 MPa.
  right: [316L = 290, SS316L = 290, 316L stainless steel = 290, Inconel 718 = 1100, IN718 = 1100, 4340 steel = 860]
  wrong: [Inconel 718 = 290, 316L = 1100, Inconel 625 = 1100, AISI 4340 = 1100]
